"""The playbooks configure and revert over several nodes, and the limit on simultaneous restarts."""

import pytest
from support.lab import eventually
from support.node import Node
from support.workloads import forget_runs, taints_of


@pytest.fixture
def nodes(lab, play):
    return [Node(lab, play, name) for name in (*lab.workers, lab.control_plane)]


def tainted(nodes, text):
    return [node for node in nodes if text in " ".join(taints_of(node.lab.get("nodes", node.name)))]


def test_the_canary_went_first_and_the_control_plane_last(nodes):
    assert [node.hard()["memory.available"] for node in nodes] == ["150Mi"] * len(nodes)
    # The nodes share a kernel, and so this clock.
    started = [int(node.shell("systemctl show --value -p ExecMainStartTimestampMonotonic kubelet")) for node in nodes]
    assert (started[0], started[-1]) == (min(started), max(started))


def test_one_host_that_fails_its_checks_keeps_all_from_changing(nodes, play):
    before = [node.state() for node in nodes]
    reserved = "memory={{ '64Ti' if inventory_hostname in groups.control_plane else '1Gi' }}"
    run = play.playbook(
        "headroom.eviction.configure", {"kubelet_kube_reserved": reserved}, env={"ANSIBLE_STRATEGY": "free"}
    )
    assert not run.ok
    assert {event["host"] for event in run.events if event["result"]["failed"]} == {nodes[-1].name}
    assert "0 changed, 0 unchanged, 1 refused, 2 not reached" in run.output
    assert [node.state() for node in nodes] == before


def test_a_failing_canary_halts_the_rollout(nodes, play):
    before = [node.state() for node in nodes]
    fatal = {
        "kubelet_enforce_node_allocatable": "pods,kube-reserved",
        "kubelet_kube_reserved": "memory=100Mi",
        "kubelet_kube_reserved_cgroup": "/absent.slice",
        "kubelet_allow": "cgroup_missing",
        "taints_list": "never=applied:NoSchedule",
    }
    run = play.playbook("headroom.eviction.configure", fatal)
    forget_runs(nodes[0].lab, *(node.name for node in nodes))
    assert run.results[-1]["code"] == "kubelet_failed", run.output
    assert [node.state() for node in nodes[1:]] == before[1:]
    eventually(lambda: nodes[0].files() == before[0][1])
    assert tainted(nodes, "never") == []


def test_each_import_changes_its_own_hosts_in_the_order_named(nodes, play):
    first, second, control_plane = nodes

    def rollout(hosts, threshold):
        variables = {"eviction_hosts": [node.name for node in hosts], "kubelet_hard": threshold, "eviction_soak": 0}
        return {"import_playbook": "headroom.eviction.configure", "vars": variables}

    run = play.playbook(
        [
            rollout([second, first], "memory.available<140Mi"),
            rollout([second], "memory.available<130Mi"),
            rollout([control_plane], "memory.available<120Mi"),
        ],
        options=["--limit=workers"],
    )
    assert run.ok, run.output
    assert [node.hard()["memory.available"] for node in nodes] == ["140Mi", "130Mi", "150Mi"]
    restarts = [event for event in run.events if event["result"].get("restarted")]
    restarted = [event["host"] for event in restarts if event["result"]["verified"] == "api"]  # not the checks
    assert restarted == [second.name, first.name, second.name]


def test_two_nodes_take_few_lines_and_no_remark_on_the_nodes_that_were_left_out(nodes, lab, play):
    policy = {
        "eviction_hosts": "workers",
        "kubelet_hard": "memory.available<170Mi",
        "taints_list": "short:PreferNoSchedule",
        "eviction_soak": 1,
    }
    defaults = dict.fromkeys(name for name in lab.env if name.startswith("ANSIBLE_DISPLAY_"))
    run = play.playbook("headroom.eviction.configure", policy, env=defaults)
    assert run.ok, run.output
    assert [node.hard()["memory.available"] for node in nodes] == ["170Mi", "170Mi", "150Mi"]
    assert len(run.output.splitlines()) < 48, run.output
    counts, _changed = run.results[-1]["summary"]
    assert lab.kubectl("config", "current-context").strip() in counts
    assert counts.endswith("2 changed, 0 unchanged, 0 refused, 0 not reached.")
    assert (lab.control_plane in run.output, "skipping" in run.output) == (False, False)


def test_the_restart_limit_holds_across_runs_and_frees_itself_after_a_crash(kubelet, nodes, lab, namespace):
    change = {"hard": "memory.available<160Mi", "max_concurrent_restarts": 1, "lease_namespace": namespace}
    with kubelet.gated():
        first = kubelet.start_held("stop", timeout=300, **change)
        assert f"held for {kubelet.name}" in nodes[1].refuse("no_restart_slot", queue_timeout=2, **change)
        first.kill()
    assert len(lab.items("leases", namespace)) == 1
    nodes[1].must_set(**change)
    assert nodes[1].hard()["memory.available"] == "160Mi"
    assert not lab.kubectl("-n", namespace, "get", "leases", "-o", "name")


def test_revert_restores_every_node(nodes, play):
    taint = "pool=batch:PreferNoSchedule"
    assert play.playbook("headroom.eviction.configure", {"taints_list": taint}).ok
    assert tainted(nodes, taint) == nodes
    run = play.playbook(
        "headroom.eviction.revert", {"kubelet_hard": "memory.available<150Mi", "taints_exclusive": True}
    )
    assert run.ok, run.output
    assert not [node.name for node in nodes if "memory.available" in node.hard()]
    assert tainted(nodes, "pool") == []
