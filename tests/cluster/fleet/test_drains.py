"""Rollouts and role maintenance drain nodes within their budgets, and lift only their own cordons."""

import json

import pytest
from support.lab import eventually
from support.sampling import sampled
from support.workloads import await_budget, await_ready, budget, containers, cordoned, failures, uids, workload


def deploy_on(lab, namespace, chosen, replicas, **spec):
    """A Deployment that starts on the chosen nodes and may move anywhere."""
    others = [name for name in lab.workers if name not in chosen]
    lab.kubectl("cordon", *others)
    lab.apply(workload(lab, namespace, "web", replicas=replicas, **spec), budget(namespace, "web", maxUnavailable=1))
    await_ready(lab, namespace, replicas)
    lab.kubectl("uncordon", *others)
    await_budget(lab, namespace, "web", replicas)


def test_allocatable_shrinks_on_full_nodes_within_the_budget(workers, lab, play, namespace):
    names = [node.name for node in workers]
    full, memory = names[:2], int(lab.get("nodes", names[0])["status"]["allocatable"]["memory"].removesuffix("Ki"))
    deploy_on(lab, namespace, full, 4, resources={"requests": {"memory": f"{memory * 40 // 100}Ki"}})
    lab.apply(workload(lab, namespace, "agent", "DaemonSet", nodeSelector={"kubernetes.io/hostname": full[0]}))
    await_ready(lab, namespace, 5)
    lab.kubectl("cordon", full[1])
    agent = {name: found for name, found in containers(lab, namespace).items() if name.startswith("agent")}
    variables = {
        "eviction_hosts": names[:3],
        "eviction_batch_size": 2,
        "kubelet_kube_reserved": f"memory={memory * 35 // 100}Ki",
        "eviction_drain": "when_needed",
        "eviction_soak": 0,
    }

    before = uids(lab, namespace)
    plan = play.playbook("headroom.eviction.configure", variables, ["--check"])
    assert plan.ok, plan.output
    assert f"1. canary: {full[0]} (drain)\n  2. workers: {full[1]} (drain), {names[2]}\n" in plan.output
    assert (uids(lab, namespace), cordoned(lab)) == (before, [full[1]])

    def look():
        pods = [pod for pod in lab.items("pods", namespace, "app=web") if "deletionTimestamp" not in pod["metadata"]]
        return sum(bool(pod["status"].get("containerStatuses", [{}])[0].get("ready")) for pod in pods), cordoned(lab)

    with sampled(look) as samples:
        run = play.playbook("headroom.eviction.configure", variables)
    assert run.ok, run.output
    assert min(ready for ready, _closed in samples) == 3
    assert {name for _ready, closed in samples for name in closed} == set(full)
    assert cordoned(lab) == [full[1]]
    for name in names[:3]:
        assert int(lab.get("nodes", name)["status"]["allocatable"]["memory"].removesuffix("Ki")) < memory * 0.66
    await_ready(lab, namespace, 5)
    assert failures(lab, namespace) == {}
    assert [event["reason"] for event in lab.items("events", namespace) if event["reason"].startswith("OutOf")] == []
    assert agent.items() <= containers(lab, namespace).items()


@pytest.mark.soak
def test_a_rerun_lifts_the_cordon_of_a_cancelled_run_unless_someone_has_cordoned_anew(workers, lab, play, namespace):
    node, other = workers[:2]
    deploy_on(lab, namespace, [node.name], 1)
    lab.apply(budget(namespace, "web", maxUnavailable=0))
    variables = {"eviction_hosts": node.name, "kubelet_max_pod_grace_period": 9, "eviction_drain": "always"}
    pods, state = uids(lab, namespace), node.state()

    blocked = play.playbook("headroom.eviction.configure", {**variables, "drain_timeout": 5})
    assert blocked.results[-1]["code"] == "pdb", blocked.output
    assert (cordoned(lab), uids(lab, namespace), node.state()) == ([], pods, state)

    run = play.start("headroom.eviction.configure", variables)
    eventually(lambda: cordoned(lab))
    run.kill()
    assert not play.module("pod_evict", {"nodes": other.name, "cordon_owner": "rollout"})["failed"]
    lab.kubectl("uncordon", other.name)
    lab.kubectl("cordon", other.name)

    rerun = play.playbook("headroom.eviction.revert", {"eviction_hosts": [node.name, other.name]})
    assert rerun.ok, rerun.output
    assert (cordoned(lab), uids(lab, namespace), node.state()) == ([other.name], pods, state)
    assert "headroom.eviction/cordon" not in lab.kubectl("get", "nodes", "-o", "jsonpath={..annotations}")


def test_role_maintenance_runs_the_tasks_on_a_drained_node(workers, lab, play, namespace, tmp_path):
    busy, closed = (node.name for node in workers[:2])
    deploy_on(lab, namespace, [busy], 2)
    lab.kubectl("cordon", closed)
    where = "--field-selector=spec.nodeName={{ inventory_hostname }}"
    seen = f"kubectl -n {namespace} get pods {where} -o name > {tmp_path}/{{{{ inventory_hostname }}}}"
    work = {"shell": f"{seen}; test {{{{ outcome }}}} = good", "delegate_to": "localhost"}
    (tmp_path / "work.yml").write_text(json.dumps([work]))
    role = {"role": "headroom.eviction.maintenance", "maintenance_tasks": str(tmp_path / "work.yml")}
    plays = [{"hosts": [busy, closed], "serial": 1, "gather_facts": False, "roles": [role]}]

    assert not play.playbook(plays, {"maintenance_tasks": "wrok.yml"}).ok
    assert play.playbook(plays, {"outcome": "good"}, ["--check"]).ok
    assert (cordoned(lab), {pod["spec"]["nodeName"] for pod in lab.items("pods", namespace)}) == ([closed], {busy})

    assert not play.playbook(plays, {"outcome": "bad"}).ok
    assert (set(cordoned(lab)), (tmp_path / busy).read_text()) == ({busy, closed}, "")
    run = play.playbook(plays, {"outcome": "good"})
    assert run.ok, run.output
    assert cordoned(lab) == [closed]
    assert len(await_ready(lab, namespace, 2)) == 2


@pytest.mark.soak
def test_a_live_rollouts_cordon_stays_until_its_last_holder_is_done(workers, lab, play, namespace, tmp_path):
    node = workers[0].name
    deploy_on(lab, namespace, [node], 1)
    lab.apply(budget(namespace, "web", maxUnavailable=0))
    variables = {"eviction_hosts": node, "kubelet_max_pod_grace_period": 9, "eviction_drain": "always"}
    rollout = play.start("headroom.eviction.configure", variables)
    eventually(lambda: cordoned(lab))
    # The tasks outlast the time after which a holder that gave no sign of life would be taken for dead.
    look = f"touch {tmp_path}/begun; sleep 40; kubectl get node {node} -o jsonpath={{.spec.unschedulable}} | grep true"
    (tmp_path / "work.yml").write_text(json.dumps([{"shell": look, "delegate_to": "localhost"}]))
    role = {"role": "headroom.eviction.maintenance", "maintenance_tasks": str(tmp_path / "work.yml")}
    maintenance = play.start([{"hosts": node, "gather_facts": False, "roles": [role]}])

    idle = play.playbook("headroom.eviction.revert", {"eviction_hosts": node})
    assert (idle.ok, cordoned(lab), (tmp_path / "begun").exists()) == (True, [node], False), idle.output
    lab.apply(budget(namespace, "web", maxUnavailable=1))
    eventually((tmp_path / "begun").exists)
    assert lab.configz(node)["evictionMaxPodGracePeriod"] == 9
    opening = play.start("headroom.eviction.drain", {"eviction_hosts": node, "drain_state": "uncordoned"})
    for run in (rollout, maintenance, opening):
        assert run.ok, run.output
    assert (cordoned(lab), lab.items("nodes", labels="headroom.eviction/run")) == ([], [])


def test_maintenance_halts_at_a_node_whose_kubelet_it_has_stopped(workers, lab, play, tmp_path):
    first, second = workers[:2]
    (tmp_path / "work.yml").write_text(json.dumps([{"command": "systemctl stop kubelet"}]))
    role = {"role": "headroom.eviction.maintenance", "maintenance_tasks": str(tmp_path / "work.yml")}
    plays = [{"hosts": [first.name, second.name], "serial": 1, "gather_facts": False, "roles": [role]}]
    untouched = second.state()
    try:
        run = play.playbook(plays, {"drain_timeout": 30})
        assert (run.ok, run.results[-1]["code"]) == (False, "node_not_ready"), run.output
        rerun = play.playbook(plays, options=["--limit", second.name])
        assert rerun.results[-1]["code"] == "rollout_halted", rerun.output
        assert (cordoned(lab), second.state()) == ([first.name], untouched)
    finally:
        first.restart()
