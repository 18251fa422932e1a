"""The audit playbook, judged by what kubectl and the node show."""

import json
from contextlib import contextmanager
from xml.etree import ElementTree

from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import whole_units
from support import drills
from support.lab import eventually
from support.workloads import identity

CONFIG = "/var/lib/kubelet/config.yaml"
AUDIT = "headroom.eviction.audit"


def nodes_in(folder):
    return {node["name"]: node for node in json.loads((folder / "audit.json").read_text())["nodes"]}


def values(node):
    return {item["setting"]: item for item in node["values"]}


def codes(node):
    return {finding["code"] for finding in node["findings"]}


def assert_matches_cluster(lab, node):
    running, status = lab.configz(node["name"]), lab.get("nodes", node["name"])["status"]
    assert running["evictionHard"]
    for signal, threshold in running["evictionHard"].items():
        assert values(node)[f"evictionHard[{signal}]"]["value"] == threshold
    for resource in ("memory", "ephemeral-storage"):
        assert node["resources"][resource]["allocatable"] == whole_units(status["allocatable"][resource])
    memory = node["signals"]["memory.available"]
    assert 0 < memory["available"] < memory["capacity"] == whole_units(status["capacity"]["memory"])


@contextmanager
def unapplied_edit(lab, node):
    lab.shell(node, f"cp -p {CONFIG} /run/audit-original && echo 'evictionMaxPodGracePeriod: 77' >> {CONFIG}")
    try:
        yield
    finally:
        lab.shell(node, f"cp -p /run/audit-original {CONFIG} && rm /run/audit-original")


def test_sources_drift_and_a_pending_restart_are_found_and_nothing_is_touched(lab, play, tmp_path):
    worker = lab.workers[0]
    fingerprint = f"systemctl show -p MainPID kubelet; md5sum {CONFIG}"
    # Strings only, as a survey sends them.
    variables = {"kubelet_max_pod_grace_period": "77 s", "audit_report_dir": str(tmp_path)}
    with unapplied_edit(lab, worker):
        before = lab.shell(worker, fingerprint)
        run = play.playbook(AUDIT, variables, env={"ANSIBLE_SHOW_CUSTOM_STATS": "true"})
        assert lab.shell(worker, fingerprint) == before

    assert not run.ok
    nodes = nodes_in(tmp_path)
    assert set(nodes) == {lab.control_plane, *lab.workers}
    for node in nodes.values():
        assert_matches_cluster(lab, node)
        assert node["drift"] == [{"setting": "evictionMaxPodGracePeriod", "wanted": 77, "running": 0}]
    assert [name for name, node in nodes.items() if node["pending_restart"]] == [worker]
    assert CONFIG in values(nodes[worker])["evictionHard[nodefs.available]"]["source"]
    unified = lab.shell(worker, "stat -fc %T /sys/fs/cgroup").strip() == "cgroup2fs"
    assert nodes[worker]["machine"]["cgroup_version"] == (2 if unified else 1)
    assert values(nodes[worker])["enforceNodeAllocatable"]["source"] == "default"

    assert ElementTree.parse(tmp_path / "audit.xml").getroot().get("failures") == str(len(nodes))
    assert f'id="row-{worker}"' in (tmp_path / "audit.html").read_text()
    assert "evictionMaxPodGracePeriod is 0, but 77 is wanted" in run.output
    published = json.loads(run.output.partition("RUN: ")[2].splitlines()[0])["eviction_audit"]
    assert (published["passed"], published["findings"]["drift"]) == (False, len(nodes))


def test_a_read_only_token_audits_without_the_hosts(lab, play, namespace, tmp_path):
    rules = [{"apiGroups": [""], "resources": ["nodes", "nodes/proxy"], "verbs": ["get"]}]
    variables = {
        "audit_read_hosts": "false",
        "audit_fail_on": "Unreadable",
        "audit_report_dir": str(tmp_path),
        "ansible_python_interpreter": "/absent",
    }
    variables["audit_policy"] = "hard:\r\n  PID.available: 2,5 %\r\n"
    with identity(lab, namespace, rules) as credential:
        run = play.playbook(AUDIT, variables, ["-vvv"], credential)

    assert run.ok, run.output
    for node in nodes_in(tmp_path).values():
        assert_matches_cluster(lab, node)
        assert node["pending_restart"] is None
        assert node["drift"] == [{"setting": "evictionHard[pid.available]", "wanted": "2.5%", "running": None}]
    assert "koordlet_unknown" in run.output
    written = "".join(path.read_text() for path in tmp_path.iterdir())
    assert credential["K8S_AUTH_API_KEY"] not in run.output + written


def test_hosts_that_cannot_be_read_stay_in_the_report_of_a_play_in_batches(lab, play, tmp_path):
    broken, healthy = lab.workers[0], lab.control_plane
    break_one = {"ansible.builtin.set_fact": {"kubelet_service": "absent"}}
    add_absent = {"ansible.builtin.add_host": {"name": "no-such-node", "groups": "lab"}}
    plays = [
        {"hosts": broken, "gather_facts": False, "tasks": [break_one, add_absent]},
        {"hosts": ["no-such-node", healthy, broken], "gather_facts": False, "serial": 2, "roles": [AUDIT]},
    ]

    run = play.playbook(plays, {"audit_report_dir": str(tmp_path)})

    assert not run.ok
    nodes = nodes_in(tmp_path)
    assert codes(nodes["no-such-node"]) == {"host_unreadable", "node_unreadable"}
    assert "host_unreadable" in codes(nodes[broken]) - codes(nodes[healthy])
    assert_matches_cluster(lab, nodes[broken])
    assert run.output.count("Summary of audit") == 1


def test_without_an_inventory_the_clusters_own_nodes_are_read_through_the_api(lab, play, tmp_path):
    variables = {"eviction_hosts": [*lab.workers], "audit_fail_on": "unreadable", "audit_report_dir": str(tmp_path)}

    run = play.playbook(AUDIT, variables, env={"ANSIBLE_INVENTORY": None})

    assert (run.ok, "Without an inventory" in run.output) == (True, True), run.output
    assert {name: node["read_from"] for name, node in nodes_in(tmp_path).items()} == {it: ["api"] for it in lab.workers}
    for node in nodes_in(tmp_path).values():
        assert_matches_cluster(lab, node)


def test_an_unreachable_api_server_fails_the_audit_with_the_cause(play):
    environment = {"K8S_AUTH_HOST": "https://127.0.0.1:1"}

    run = play.playbook(AUDIT, {"audit_read_hosts": False}, env=environment)

    assert not run.ok
    assert "node_unreadable" in run.output
    assert "127.0.0.1:1" in run.output


def test_drift_is_what_configure_would_change(lab, play, tmp_path):
    worker = lab.workers[0]
    kept = {"eviction_hosts": worker, "kubelet_max_pod_grace_period": 30}
    with drills.trial(play, worker, max_pod_grace_period=30, kube_reserved={"memory": "3Gi"}):
        assert lab.configz(worker)["kubeReserved"] == {"memory": "3Gi"}
        for exclusive, drift in ((False, []), (True, ["kubeReserved[memory]"])):
            files = {"audit_report_dir": str(tmp_path), "audit_compare_to": str(tmp_path) if exclusive else ""}
            assert play.playbook(AUDIT, {**kept, "kubelet_exclusive": exclusive, "audit_fail_on": "never", **files}).ok
            assert [item["setting"] for item in nodes_in(tmp_path)[worker]["drift"]] == drift
            # During a trial, configure refuses whatever would be a change.
            checked = play.playbook(
                "headroom.eviction.configure", {**kept, "kubelet_exclusive": exclusive}, ["--check"]
            )
            assert checked.results[-1].get("code") == ("trial_in_progress" if drift else None)
    # Between the two audits, the node's use and the trial's clock have moved too.
    assert json.loads((tmp_path / "audit.json").read_text())["changes"]["differences"] == [
        {"topic": "finding", "name": "drift", "before": None, "after": "error", "nodes": [worker]}
    ]


def test_pressure_is_explained_and_the_files_reach_the_named_host(lab, play):
    worker, folder = lab.workers[0], "/run/audit-test"
    soft = {"soft": {"pid.available": "99.99%"}, "soft_grace_period": {"pid.available": "1h"}}
    variables = {
        "eviction_hosts": worker,
        "eviction_accept": "defaults_lost",
        "eviction_report_host": worker,
        "audit_report_dir": folder,
        "audit_fail_on": "error",
        "awx_job_id": 12,
    }
    try:
        with drills.trial(play, worker, **soft, kube_reserved={"memory": "2Mi"}, allow=["already_breached"]):
            eventually(lambda: lab.condition(worker, "PIDPressure") == "True")
            run = play.playbook(AUDIT, variables)
        report = json.loads(lab.shell(worker, f"cat {folder}/job-12/audit.json"))
    finally:
        lab.shell(worker, f"rm -rf {folder}")
    eventually(lambda: drills.leftovers(lab, worker) == [])

    assert (run.ok, run.results[-1]["code"]) == (False, "audit_failed")
    messages = {finding["code"]: finding["message"] for finding in report["nodes"][0]["findings"]}
    assert "below evictionSoft[pid.available] (99.99%)" in messages["under_pressure"]
    assert "kubeReserved[memory] is 2Mi" in messages["reservation_below_usage"]
    kubelet = int(lab.shell(worker, "ps -o rss= -C kubelet")) * 1024
    assert kubelet / 5 < report["nodes"][0]["machine"]["daemon_memory"]["total"] < kubelet * 5
    assert report["summary"]["accepted"] == {"defaults_lost": 1}
    assert set(report["coverage"]["not_chosen"]["nodes"]) & {lab.control_plane, worker} == {lab.control_plane}
    assert lab.control_plane not in run.output
    assert f"Summary of audit on {report['summary']['cluster']['server']}" in run.output
