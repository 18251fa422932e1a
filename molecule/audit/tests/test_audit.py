"""The audit playbook, judged by what kubectl and the node show."""

import json
from contextlib import contextmanager
from xml.etree import ElementTree

from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import whole_units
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
    variables = {"kubelet_max_pod_grace_period": "77 s", "audit_fail_on": "Error", "audit_report_dir": str(tmp_path)}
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
    assert values(nodes[worker])["enforceNodeAllocatable"]["source"] == "default"

    assert ElementTree.parse(tmp_path / "audit.xml").getroot().get("failures") == str(len(nodes))
    assert f'id="node-{worker}"' in (tmp_path / "audit.html").read_text()
    assert "evictionMaxPodGracePeriod is 0, but 77 is wanted" in run.output
    published = json.loads(run.output.partition("RUN: ")[2].splitlines()[0])["eviction_audit"]
    assert (published["passed"], published["findings"]["drift"]) == (False, len(nodes))


def test_a_read_only_token_audits_without_the_hosts(lab, play, namespace, tmp_path):
    rules = [{"apiGroups": [""], "resources": ["nodes", "nodes/proxy"], "verbs": ["get"]}]
    variables = {
        "audit_read_hosts": "false",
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
    assert run.output.count("audit: 3 nodes") == 1


def test_an_unreachable_api_server_fails_the_audit_with_the_cause(play):
    environment = {"K8S_AUTH_HOST": "https://127.0.0.1:1"}

    run = play.playbook(AUDIT, {"audit_read_hosts": False}, env=environment)

    assert not run.ok
    assert "node_unreadable" in run.output
    assert "127.0.0.1:1" in run.output
