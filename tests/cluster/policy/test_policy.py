"""One document through check, configure, audit, verify, drain and revert."""

import json

import pytest
from support import drills, workloads

POLICY = {
    "kubelet": {"hard": {"memory.available": "260Mi"}, "kube_reserved": "eks"},
    "taints": ["pool=batch:PreferNoSchedule"],
}
#: What an inventory that is shared with kubespray holds.
KUBESPRAY = {
    "kubelet_enforce_node_allocatable": '""',
    "eviction_hard": {"memory.available": "100Mi"},
    "drain_grace_period": -1,
}


@pytest.fixture
def run(kubelet, lab, play, tmp_path):
    """Runs a playbook on the first worker, under a name that is not its Node's."""
    status = lab.get("nodes", kubelet.name)["status"]
    variables = {
        "ansible_host": kubelet.name,
        "ansible_connection": "headroom.eviction.lab",
        "ansible_python_interpreter": "/usr/bin/python3",
        "verify_image": lab.image,
        "eviction_policy": POLICY,
        "eviction_soak": 0,
        "eviction_capacity": status["capacity"],
        "eviction_kubelet_version": status["nodeInfo"]["kubeletVersion"],
        **KUBESPRAY,
    }
    (tmp_path / "hosts.json").write_text(json.dumps({"batch": {"hosts": {"alias": variables}}}))

    def playbook(name, *options, inventory="hosts.json", **given):
        reports = {f"{name}_report_dir": str(tmp_path)} if name in ("check", "audit") else {}
        return play.playbook(f"headroom.eviction.{name}", {**reports, **given}, ["-i", tmp_path / inventory, *options])

    yield playbook
    workloads.reset(lab, kubelet.name)


def test_every_playbook_reads_the_document_and_finds_the_node(run, kubelet, lab, tmp_path):
    def must(name, **given):
        done = run(name, **given)
        assert done.ok, done.output
        return done

    def node():
        return lab.get("nodes", kubelet.name)

    def report(name):
        return json.loads((tmp_path / f"{name}.json").read_text())

    files = kubelet.files()
    must("check")
    (verdict,) = report("check")["verdicts"]

    refused = run("configure", kubelet_soft="memory.available<1Gi")
    assert (refused.ok, "kubelet_soft has no effect on alias" in refused.output, kubelet.files()) == (
        False,
        True,
        files,
    )
    must("configure")
    running = kubelet.configz()
    assert running["evictionHard"]["memory.available"] == "260Mi"
    assert running["kubeReserved"]["memory"] == f"{255 + 11 * running['maxPods']}Mi"
    assert (running["enforceNodeAllocatable"], running.get("evictionSoft")) == (["pods"], None)
    assert node()["status"]["allocatable"]["memory"] == f"{verdict['allocatable']['memory'] // 1024}Ki"
    assert [taint["key"] for taint in node()["spec"]["taints"]] == ["pool"]

    must("audit")
    assert report("audit")["summary"]["findings"].keys() & {"drift", "kubespray_disagrees"} == {"kubespray_disagrees"}

    assert "1 drill passed" in must("verify", verify_kinds="api").output
    must("drain", eviction_hosts="alias")
    assert node()["spec"]["unschedulable"]

    must("revert")
    assert kubelet.files() == files
    assert "pool" not in [taint["key"] for taint in node()["spec"].get("taints", [])]


def test_what_a_policy_drops_is_drift_and_goes_back_and_what_a_task_set_stays(run, kubelet, lab, play, tmp_path):
    def taints():
        return [taint["key"] for taint in lab.get("nodes", kubelet.name)["spec"].get("taints", [])]

    def drift(**given):
        run("audit", eviction_policy={}, **given)
        return {each["setting"] for each in json.loads((tmp_path / "audit.json").read_text())["nodes"][0]["drift"]}

    assert play.module("kubelet_eviction", {"max_pod_grace_period": 30}, host=kubelet.name)["changed"]
    assert play.module("node_taint", {"nodes": [kubelet.name], "taints": ["own:PreferNoSchedule"]})["changed"]
    files, before = kubelet.files(), kubelet.configz()
    assert run("configure", eviction_policy={**POLICY, "kubelet": {**POLICY["kubelet"], "max_pod_grace_period": 60}}).ok
    assert (kubelet.configz()["evictionMaxPodGracePeriod"], taints()) == (60, ["own", "pool"])

    dropped = {"evictionHard[memory.available]", "evictionMaxPodGracePeriod", "taints[pool:PreferNoSchedule]"}
    assert drift() > dropped
    assert drift(audit_read_hosts=False, eviction_node_name=kubelet.name) > dropped
    assert run("configure", eviction_policy={}).ok
    assert (kubelet.files(), kubelet.configz(), taints()) == (files, before, ["own"])
    assert "headroom.eviction/policy" not in lab.get("nodes", kubelet.name)["metadata"]["annotations"]
    assert drift() == set()


@pytest.mark.soak
def test_verify_risks_no_pod_of_a_busy_pool_and_drains_only_its_emptiest_node(kubelet, lab, play, namespace):
    def pods():
        return {pod["metadata"]["uid"]: pod["spec"]["nodeName"] for pod in lab.items("pods", namespace)}

    emptiest, fuller = workers = lab.workers[:2]
    variables = {"eviction_hosts": workers, "verify_kinds": "memory"}
    kubelet.must_set(hard={"memory.available": "260Mi"})
    lab.start(lab.pod(namespace, "bare", fuller))
    term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": workers}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    with lab.restored(fuller):
        lab.kubectl("cordon", fuller)
        lab.apply(workloads.workload(lab, namespace, "web", affinity=affinity))
        workloads.await_ready(lab, namespace, 2)
    before, started = pods(), lab.shell(fuller, "systemctl show -p MainPID kubelet")

    run = play.playbook("headroom.eviction.verify", variables)
    assert (run.ok, drills.results_of(run)["memory"]["code"], pods()) == (False, "workload_at_risk", before), run.output

    run = play.playbook("headroom.eviction.verify", {**variables, "eviction_drain": "when_needed"})
    result = drills.results_of(run)["memory"]
    assert (run.ok, result["node"], result["passed"]) == (True, emptiest, True), run.output
    assert (list(pods().values()), len(pods().keys() & before.keys())) == ([fuller, fuller], 1)
    assert not lab.get("nodes", emptiest)["spec"].get("unschedulable")
    assert lab.shell(fuller, "systemctl show -p MainPID kubelet") == started


def test_check_refuses_what_configure_refuses(run, kubelet):
    before, policy = kubelet.state(), {"kubelet": {"system_reserved": {"memory": "64Ti"}}}
    for done in (run("check", eviction_policy=policy), run("configure", "--check", eviction_policy=policy)):
        assert (done.ok, "reserved_above_capacity" in done.output) == (False, True), done.output
    assert kubelet.state() == before


def test_a_managed_pool_is_warned_of_and_audited_with_a_kubeconfig_alone(run, kubelet, lab, tmp_path):
    (tmp_path / "cluster.yml").write_text("plugin: headroom.eviction.nodes\n")
    (tmp_path / "group_vars").mkdir()
    policy = {"kubelet": POLICY["kubelet"]}
    (tmp_path / "group_vars/pool_scenario.yml").write_text(json.dumps({"eviction_policy": policy}))

    def audit():
        return run("audit", inventory="cluster.yml", eviction_hosts="pool_scenario", audit_fail_on="error")

    lab.kubectl("label", "node", kubelet.name, "karpenter.sh/nodepool=scenario")
    try:
        before = audit()
        assert (before.ok, "error drift" in before.output) == (False, True), before.output
        assert "policy_render('karpenter')" in run("configure", eviction_policy=policy).output
        after = audit()
        assert after.ok, after.output
    finally:
        lab.kubectl("label", "node", kubelet.name, "karpenter.sh/nodepool-")
    (entry,) = json.loads((tmp_path / "audit.json").read_text())["nodes"]
    assert (entry["name"], entry["read_from"], entry["has_policy"]) == (kubelet.name, ["api"], True)
