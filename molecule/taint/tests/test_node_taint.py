"""node_taint and role taints on a real node."""

import time

import pytest
from support.lab import eventually
from support.workloads import await_budget, budget, identity, reset, taints_of, tolerate, uids


@pytest.fixture
def node(lab):
    reset(lab, lab.workers[0])
    with lab.restored(lab.workers[0]):
        yield lab.workers[0]


def tasks(play, *arguments):
    """The results of several node_taint tasks in one process."""
    steps = [{"headroom.eviction.node_taint": each} for each in arguments]
    return play.playbook([{"hosts": "localhost", "gather_facts": False, "tasks": steps}]).results


def test_removing_a_taint_in_time_cancels_the_eviction(lab, play, node, namespace):
    lab.start(lab.pod(namespace, "patient", node, tolerations=[tolerate("team"), tolerate("maint", 12)]))
    before = uids(lab, namespace)
    tasks(
        play,
        {"nodes": node, "taints": ["team:NoExecute", "maint:NoExecute"]},
        {"nodes": node, "taints": "maint", "state": "absent"},
    )
    past_the_timer = time.monotonic() + 14
    assert taints_of(lab.get("nodes", node)) == ["team=:NoExecute"]
    eventually(lambda: "Cancelling deletion" in lab.kubectl("-n", namespace, "get", "events"))
    time.sleep(max(0, past_the_timer - time.monotonic()))
    assert uids(lab, namespace) == before


def test_a_timer_outlives_its_taint_while_another_counts(lab, play, node, namespace):
    lab.start(lab.pod(namespace, "doomed", node, tolerations=[tolerate("slow", 3600), tolerate("maint", 10)]))
    _addition, removal = tasks(
        play,
        {"nodes": node, "taints": ["slow:NoExecute", "maint:NoExecute"]},
        {"nodes": node, "taints": "maint", "state": "absent"},
    )
    assert f"timer_not_cancelled: another NoExecute taint remains, so {namespace}/doomed" in removal["warnings"][0]
    eventually(lambda: not uids(lab, namespace))


def test_guards_refuse_before_writing_and_wait_sees_the_pods_go(lab, play, node, namespace):
    lab.start(
        lab.pod(namespace, "guarded", node, labels={"app": "db"}),
        lab.pod(namespace, "slow", node, tolerations=[tolerate("maint", 3)]),
        lab.pod(namespace, "staying", node, tolerations=[tolerate("maint")]),
    )
    lab.apply(budget(namespace, "db", minAvailable=1))
    await_budget(lab, namespace, "db", healthy=1)
    before, request = uids(lab, namespace), {"nodes": [node], "taints": "maint:NoExecute", "wait": True}

    refused = play.module("node_taint", {**request, "max_evictions": "1"})
    assert [guard["code"] for guard in refused["guards"]] == ["pdb", "max_evictions"]
    assert f"{namespace}/db (allows 0, would lose 1)" in refused["msg"]
    assert play.module("node_taint", request, check=True)["code"] == "pdb"
    assert (taints_of(lab.get("nodes", node)), uids(lab, namespace)) == ([], before)

    done = play.module("node_taint", {**request, "allow": "pdb", "timeout": 60})
    assert lab.kubectl("-n", namespace, "get", "pods", "-o", "name").split() == ["pod/staying"]
    assert [(each["uid"], each["expected_seconds"]) for each in done["evictions"]] == [
        (before["guarded"], 0),
        (before["slow"], 3),
    ]
    assert done["evictions"][1]["seconds"] >= 3


def test_a_wait_that_runs_out_fails_even_when_the_taint_was_there(lab, play, node, namespace):
    lab.start(lab.pod(namespace, "slow", node, tolerations=[tolerate("maint", 3600)]))
    lab.kubectl("taint", "node", node, "maint:NoExecute")
    result = play.module("node_taint", {"nodes": node, "taints": "maint:NoExecute", "wait": True, "timeout": 1})
    assert (result["code"], result["changed"], result["remaining"]) == ("timeout", False, [f"{namespace}/slow"])
    assert result["evictions"][0]["timing"] == "never"


def test_a_joined_node_is_tainted_without_a_restart_and_only_ours_are_pruned(lab, play, node):
    lab.kubectl("taint", "node", node, "theirs=1:NoSchedule", "tier=old:NoSchedule")
    kubelet = lab.shell(node, "systemctl show kubelet -p MainPID")
    wanted = {"nodes": node, "taints": "pool=batch:NoSchedule, tier=new:noschedule"}
    assert play.module("node_taint", wanted, check=True)["changed"]
    assert len(taints_of(lab.get("nodes", node))) == 2

    assert [each["changed"] for each in tasks(play, wanted, wanted)] == [True, False]
    expected = {"theirs=1:NoSchedule", "tier=new:NoSchedule", "pool=batch:NoSchedule"}
    assert set(taints_of(lab.get("nodes", node))) == expected
    assert lab.shell(node, "systemctl show kubelet -p MainPID") == kubelet

    play.module("node_taint", {"nodes": node, "taints": [], "exclusive": True})
    stored = lab.get("nodes", node)
    assert set(taints_of(stored)) == {"theirs=1:NoSchedule", "tier=old:NoSchedule"}
    assert "headroom.eviction/taints" not in stored["metadata"]["annotations"]


def test_failures_name_their_cause_and_leave_the_node_alone(lab, play, node, namespace):
    taint = {"taints": "pool=batch:NoSchedule"}
    with identity(lab, namespace, [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]}]) as reader:
        runs = {
            "forbidden": play.start_module("node_taint", {**taint, "nodes": node}, env=reader),
            "node_not_found": play.start_module("node_taint", {**taint, "nodes": [node, "no-such-node"]}),
            "no_nodes_matched": play.start_module("node_taint", {**taint, "label_selectors": "pool in (a,b)"}),
        }
        results = {code: run.results[-1] for code, run in runs.items()}
    assert [result["code"] for result in results.values()] == list(runs)
    assert "Grant the permission to patch nodes" in results["forbidden"]["msg"]
    assert reader["K8S_AUTH_API_KEY"] not in runs["forbidden"].output
    assert taints_of(lab.get("nodes", node)) == []


def test_the_role_needs_no_cluster_when_nothing_is_asked(play):
    plays = [{"hosts": "workers", "gather_facts": False, "roles": ["headroom.eviction.taints"]}]
    run = play.playbook(plays, {"taints_list": " ", "taints_wait": "false"}, env={"KUBECONFIG": "/no/such/file"})
    assert run.ok, run.output
