"""pod_evict on a real node."""

import pytest
from support.lab import eventually
from support.webhook import denying_evictions
from support.workloads import await_budget, await_ready, budget, identity, reset, uids, workload

ACCELERATOR = {"example.com/accelerator": "yes"}


@pytest.fixture
def node(lab):
    reset(lab, lab.workers[0])
    with lab.restored(lab.workers[0]):
        yield lab.workers[0]


def cordoned(lab, node):
    return lab.get("nodes", node)["spec"].get("unschedulable", False)


def test_a_closed_budget_fails_by_name_and_loses_no_pod(lab, play, node, namespace):
    lab.start(lab.pod(namespace, "db-0", node, labels={"app": "db"}))
    lab.apply(budget(namespace, "db", minAvailable=1))
    await_budget(lab, namespace, "db", healthy=1)
    before, request = uids(lab, namespace), {"nodes": node, "allow": "unmanaged_pods", "timeout": 2}

    rehearsal = play.module("pod_evict", request, check=True)
    assert any(f"PodDisruptionBudget {namespace}/db" in warning for warning in rehearsal["warnings"])
    assert not cordoned(lab, node)

    lab.apply(budget(namespace, "db", name="twin", minAvailable=0))
    overlapping = play.module("pod_evict", request)
    assert (overlapping["code"], "(db, twin)" in overlapping["msg"]) == ("overlapping_pdbs", True)
    assert not cordoned(lab, node)
    lab.kubectl("-n", namespace, "delete", "pdb", "twin")

    result = play.module("pod_evict", request)
    assert (result["code"], result["blocking_budgets"], result["evicted"]) == ("pdb", [f"{namespace}/db"], [])
    assert f"PodDisruptionBudget {namespace}/db" in result["msg"]
    assert uids(lab, namespace) == before
    assert cordoned(lab, node)


def test_a_budget_that_opens_once_another_pod_is_gone(lab, play, node, namespace):
    lab.start(lab.pod(namespace, "a-storage", node, labels={"app": "storage"}), lab.pod(namespace, "b-app", node))
    lab.apply(budget(namespace, "storage", minAvailable=1))
    await_budget(lab, namespace, "storage", healthy=1)
    run = play.start_module("pod_evict", {"nodes": node, "allow": "unmanaged_pods", "timeout": 120})
    eventually(lambda: list(uids(lab, namespace)) == ["a-storage"])
    lab.apply(budget(namespace, "storage", minAvailable=0))
    assert run.ok, run.output
    assert lab.items("pods", namespace) == []


def test_a_pod_that_is_slow_to_stop_fails_the_task_until_its_uid_is_gone(lab, play, node, namespace):
    deaf = "trap '' TERM; until [ -e /dev/shm/stop ]; do /bin/busybox sleep 1; done"
    lab.start(lab.pod(namespace, "slow", node, deaf, terminationGracePeriodSeconds=90))
    request = {"nodes": node, "allow": "unmanaged_pods"}
    result = play.module("pod_evict", {**request, "timeout": 2})
    assert (result["code"], result["remaining"]) == ("timeout", [f"{namespace}/slow"])
    assert len(lab.items("pods", namespace)) == 1

    lab.kubectl("-n", namespace, "exec", "slow", "--", "/bin/busybox", "touch", "/dev/shm/stop")
    again = play.module("pod_evict", request)
    assert (again["failed"], again["changed"], lab.items("pods", namespace)) == (False, False, [])


def test_daemon_set_bare_and_empty_dir_pods_are_treated_as_by_kubectl(lab, play, node, namespace):
    here = {"kubernetes.io/hostname": node}
    lab.apply(
        workload(lab, namespace, "agent", "DaemonSet", nodeSelector=here),
        workload(lab, namespace, "cache", nodeSelector=here, volumes=[{"name": "data", "emptyDir": {}}]),
        lab.pod(namespace, "bare", node),
    )
    await_ready(lab, namespace, 3)
    before, request = uids(lab, namespace), {"nodes": node, "namespaces": namespace}
    refused = play.module("pod_evict", {**request, "max_evictions": 1})
    assert [guard["code"] for guard in refused["guards"]] == ["unmanaged_pods", "emptydir_data", "max_evictions"]

    request["allow"] = "unmanaged_pods, emptydir_data"
    rules = [
        {"apiGroups": ["", "apps"], "resources": ["nodes", "pods", "daemonsets"], "verbs": ["get", "list", "patch"]}
    ]
    with identity(lab, namespace, rules) as no_evictions:
        assert "create pods/eviction" in play.module("pod_evict", request, env=no_evictions)["msg"]
    assert (cordoned(lab, node), uids(lab, namespace)) == (False, before)

    result = play.module("pod_evict", request)
    (agent,) = lab.items("pods", namespace, fields=f"spec.nodeName={node}")
    assert [(each["uid"], each["reason"]) for each in result["left"]] == [(agent["metadata"]["uid"], "daemonset")]
    assert agent["metadata"]["uid"] in before.values()


def test_a_stranded_pod_goes_only_with_degradation_allowed(lab, play, node, namespace):
    def either(*terms):
        terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]} for key, value in terms]
        return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}

    lab.kubectl("label", "node", node, "example.com/accelerator=yes")
    movable = either(*ACCELERATOR.items(), ("kubernetes.io/hostname", lab.workers[1]))
    volunteer = lab.pod(namespace, "movable", node, affinity=movable)
    volunteer["metadata"]["annotations"] = {"descheduler.alpha.kubernetes.io/evict": ""}
    lab.apply(
        workload(lab, namespace, "edge", nodeSelector=ACCELERATOR), volunteer, lab.pod(namespace, "content", node)
    )
    await_ready(lab, namespace, 3)
    before = uids(lab, namespace)
    (edge,) = before.keys() - {"movable", "content"}
    lab.kubectl("label", "node", node, "example.com/accelerator-")

    request = {"nodes": node, "only": "misplaced"}
    careful = play.module("pod_evict", request)
    assert [(each["uid"], each["reason"]) for each in careful["left"]] == [(before[edge], "no_other_node")]
    assert uids(lab, namespace) == {name: before[name] for name in (edge, "content")}

    play.module("pod_evict", {**request, "degradation_allowed": True})
    (replacement,) = eventually(lambda: lab.items("pods", namespace, labels="app=edge"))
    assert replacement["metadata"]["uid"] != before[edge]
    assert (replacement["status"]["phase"], replacement["spec"].get("nodeName")) == ("Pending", None)
    assert (cordoned(lab, node), uids(lab, namespace)["content"]) == (False, before["content"])


def test_replacements_go_where_the_drain_said(lab, play, node, namespace):
    here = {"kubernetes.io/hostname": node}
    lab.apply(
        workload(lab, namespace, "tolerant", nodeSelector=here, tolerations=[{"operator": "Exists"}]),
        workload(lab, namespace, "named", nodeName=node),
        workload(lab, namespace, "stranded", nodeSelector=here),
    )
    before = {pod["metadata"]["uid"] for pod in await_ready(lab, namespace, 3)}
    request = {"nodes": node, "namespaces": namespace, "grace_period": 1}
    rehearsal, result = play.module("pod_evict", request, check=True), play.module("pod_evict", request)

    assert rehearsal["replacements"] == result["replacements"]
    said = {each["pod"].split("/")[1].split("-")[0]: each["outcome"] for each in result["replacements"]}
    assert said == {"tolerant": "same_node", "named": "same_node", "stranded": "nowhere"}
    await_ready(lab, namespace, 2)
    found = lab.items("pods", namespace)
    assert not before & {pod["metadata"]["uid"] for pod in found}
    landed = {pod["metadata"]["labels"]["app"]: pod["spec"].get("nodeName") for pod in found}
    assert landed == {"tolerant": node, "named": node, "stranded": None}
    assert result["arrived"]
    assert "2 will land on the same node again" in result["msg"]


def test_a_blocked_drain_names_the_cause_and_its_remedy_works(lab, play, node, namespace):
    here = {"kubernetes.io/hostname": node}
    broken = workload(lab, namespace, "broken", replicas=2, nodeSelector=here)
    broken["spec"]["template"]["spec"]["readinessGates"] = [{"conditionType": "example.com/never"}]
    lab.apply(broken, workload(lab, namespace, "web", replicas=2, nodeSelector=here))
    lab.apply(*(budget(namespace, app, maxUnavailable=1) for app in ("broken", "web")))
    await_ready(lab, namespace, 4)
    await_budget(lab, namespace, "web", healthy=2)
    request = {"nodes": node, "namespaces": namespace, "grace_period": 1}

    result = play.module("pod_evict", {**request, "timeout": 8})
    held = {each["cause"]: len(each["pods"]) for each in result["blockers"] if each["cause"] != "still_stopping"}
    assert (result["code"], held) == ("pdb", {"unhealthy_pods": 2, "replacement_pending": 1})
    assert "unhealthyPodEvictionPolicy" in result["msg"]
    assert any(f"drain_will_stall: PodDisruptionBudget {namespace}/web" in each for each in result["warnings"])

    lab.apply(budget(namespace, "broken", maxUnavailable=1, unhealthyPodEvictionPolicy="AlwaysAllow"))
    assert not play.module("pod_evict", {**request, "pod_selectors": "app=broken"})["failed"]
    assert lab.items("pods", namespace, labels="app=broken", fields=f"spec.nodeName={node}") == []


def test_a_webhook_sees_only_dry_runs_and_its_denial_is_reported(lab, play, node, namespace):
    lab.start(lab.pod(namespace, "guarded", node))
    before, request = uids(lab, namespace), {"nodes": node, "namespaces": namespace, "allow": "unmanaged_pods"}
    with denying_evictions(lab, lab.workers[1], namespace, "guarded") as dry_runs:
        results = [play.module("pod_evict", request, check=check) for check in (True, False)]
        assert dry_runs() == [True, True]
    for result in results:
        assert (result["failed"], result["changed"], result["blockers"][0]["cause"]) == (
            True,
            False,
            "admission_denied",
        )
        assert "guard.example.com denies the eviction: not today" in result["msg"]
    assert (cordoned(lab, node), uids(lab, namespace)) == (False, before)
