"""What a taint forecast says of budgets and replacements, from real controllers' status."""

from support.workloads import await_budget, await_ready, budget, uids, workload


def test_budgets_bare_pods_and_pods_with_nowhere_to_go_are_named(lab, play, namespace):
    node = lab.workers[0]
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    liked = {"weight": 100, "preference": term}
    lab.apply(
        workload(lab, namespace, "pinned", nodeSelector={"kubernetes.io/hostname": node}),
        workload(
            lab,
            namespace,
            "free",
            affinity={"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [liked]}},
        ),
        lab.pod(namespace, "bare", node),
        budget(namespace, "pinned", minAvailable=1),
        budget(namespace, "free", maxUnavailable=1),
    )
    await_ready(lab, namespace, 3)
    for name in ("pinned", "free"):
        await_budget(lab, namespace, name, healthy=1)
    result = play.module("eviction_forecast_info", {"nodes": node, "taints": "maint:NoExecute", "limit": "2"})
    (pinned,) = (name for name in uids(lab, namespace) if name.startswith("pinned"))
    assert [each["name"] for each in result["violated_budgets"]] == [f"{namespace}/pinned"]
    assert (result["unmanaged"], result["unplaceable"]) == ([f"{namespace}/bare"], [f"{namespace}/{pinned}"])
    assert [(each["pod"], each["outcome"]) for each in result["replacements"]] == [(f"{namespace}/{pinned}", "nowhere")]
    assert (result["summary"]["now"], len(result["workloads"])) == (3, 2)
    assert "Lists are cut at 2 entries" in result["msg"]
    assert "taints" not in lab.get("nodes", node)["spec"]
