"""The workers are as kind makes them: with no eviction threshold at all. The longest tests come first."""

from contextlib import contextmanager

import pytest
import yaml
from support import drills
from support.lab import eventually
from support.lanes import Lanes
from support.node import CONFIG, Node

lanes = Lanes()
PRESSURE_KINDS = ["memory", "allocatable", "nodefs", "imagefs", "inodes", "pid", "ranking"]
#: Loads an image that nothing uses. It takes 1Gi: half as a layer, and half unpacked.
LOAD_BALLAST = """
work=$(mktemp -d -p /var/tmp)
trap 'rm -r "$work"' EXIT
cd "$work"
truncate -s 512M zeros
tar -cf layer.tar zeros
digest=$(sha256sum layer.tar | cut -c -64)
echo '{"architecture": "'$(dpkg --print-architecture)'", "os": "linux",
  "rootfs": {"type": "layers", "diff_ids": ["sha256:'$digest'"]}}' >config.json
echo '[{"Config": "config.json", "RepoTags": ["localhost/ballast:1"], "Layers": ["layer.tar"]}]' >manifest.json
tar -c layer.tar config.json manifest.json | ctr -n k8s.io images import -
"""


def proposal(play, node, kind, **options):
    staging = drills.check(play, node, kind, propose_staging="always", allow=drills.AT_RISK, **options)["staging"]
    del staging["revert_after"]
    return staging


@contextmanager
def kubelet_with(lab, play, node, field, value):
    """Sets a field that the collection does not manage."""
    before = lab.configz(node)[field]
    with Node(lab, play, node).restored() as kubelet:
        kubelet.write(CONFIG, yaml.safe_dump({**yaml.safe_load(kubelet.read(CONFIG)), field: value}))
        kubelet.restart()
        assert kubelet.configz()[field] == value
        yield
    assert kubelet.configz()[field] == before


@lanes.test()
def test_storage_limits_evict_three_pods_and_spare_the_one_under_them(lab, play, node):
    with drills.restricted_namespace(lab) as probes:
        result = drills.check(play, node, "storage_limit", namespace=probes)
        drills.assert_evicted_by_kubelet(lab, result, "EmptyDir volume", role="volume")
        drills.assert_evicted_by_kubelet(lab, result, "total limit of containers", role="whole")
        drills.assert_evicted_by_kubelet(lab, result, "Container probe-0 exceeded", role="container")


@lanes.test(shares="disk")
def test_soft_nodefs_takes_the_hog_before_a_larger_pod_and_keeps_its_own_grace_period(lab, play, node):
    larger = "/bin/busybox fallocate -l 2G /data/fill"
    with drills.restricted_namespace(lab) as probes, drills.bystanders(lab, node, larger):
        measured = lab.stats(node)["node"]["fs"]["time"]
        eventually(lambda: lab.stats(node)["node"]["fs"]["time"] != measured)
        # The hog ignores SIGTERM: had the kubelet granted it this maximum, it would outlast the drill.
        with drills.trial(play, node, **{**proposal(play, node, "nodefs"), "max_pod_grace_period": 600}):
            result = drills.check(play, node, "nodefs", namespace=probes, allow=drills.AT_RISK)
        drills.assert_evicted_by_kubelet(lab, result, "low on resource: ephemeral-storage")
    assert result["threshold"]["signal"] == "nodefs.available"


@pytest.mark.soak
@lanes.test(shares="disk")
def test_hard_imagefs(lab, play, node):
    hard = proposal(play, node, "imagefs")["soft"]
    with drills.restricted_namespace(lab) as probes, drills.trial(play, node, hard=hard, pressure_transition_period=12):
        result = drills.check(play, node, "imagefs", namespace=probes)
        drills.assert_evicted_by_kubelet(lab, result, "low on resource: ephemeral-storage")
    assert (result["threshold"]["signal"], result["threshold"]["type"]) == ("imagefs.available", "hard")


@pytest.mark.soak
@lanes.test(shares="disk")
def test_deleting_an_unused_image_ends_disk_pressure_with_no_pod_evicted(lab, play, node):
    lab.shell(node, LOAD_BALLAST)
    free = int(lab.shell(node, "df -B1 --output=avail /var/lib/kubelet").split()[-1])
    hard = {"nodefs.available": free - 300 * drills.MEBIBYTE}
    with (
        kubelet_with(lab, play, node, "imageMinimumGCAge", "1s"),  # A restart makes every image count as new.
        drills.trial(play, node, hard=hard, pressure_transition_period=12),
    ):
        assert "localhost/ballast:1" in lab.shell(node, "ctr -n k8s.io images ls -q")
        with drills.bystanders(lab, node, "/bin/busybox fallocate -l 700M /data/fill"):
            eventually(lambda: lab.condition(node, "DiskPressure") == "True")
            eventually(lambda: lab.condition(node, "DiskPressure") == "False")
    assert "localhost/ballast:1" not in lab.shell(node, "ctr -n k8s.io images ls -q")
    eventually(lambda: drills.leftovers(lab, node) == [])


@lanes.test()
def test_with_no_variables_the_playbook_fails_a_node_that_evicts_nothing_and_stages_nothing(lab, play, node):
    started = lab.shell(node, "systemctl show -p MainPID kubelet")
    run = play.playbook("headroom.eviction.verify", options=["--limit", f"{lab.control_plane},{node}"])
    results = drills.results_of(run)
    assert (run.ok, results["memory"]["code"]) == (False, "threshold_disabled"), run.output
    assert f"{lab.control_plane} is a control plane node and was left out" in run.output
    assert "1 drill passed, 1 failed" in run.output
    assert "is unsafe" not in run.output
    assert [response["status"] for response in results["api"]["evidence"]["responses"]] == [429, 201]
    assert drills.leftovers(lab, node) == []
    assert lab.shell(node, "systemctl show -p MainPID kubelet") == started


@lanes.test()
def test_cleanup_finds_what_killed_drills_left(lab, play, node):
    configured = lab.configz(node)
    run = drills.start_verify(play, node, verify_kinds="memory", verify_staging="always")
    eventually(lambda: sum(each.startswith("pods/") for each in drills.leftovers(lab, node)) == 2, 180)
    run.kill()
    lab.kubectl("taint", "node", node, "example.com/theirs:NoSchedule")
    try:
        left = {each.partition("/")[0] for each in drills.leftovers(lab, node)}
        assert left >= {"namespaces", "priorityclasses", "lock"}
        assert drills.MARK in drills.leftovers(lab, node)
        assert lab.configz(node)["evictionSoft"]
        assert drills.check(play, node, "taint")["code"] == "drill_in_progress"
        assert play.module("eviction_cleanup", {"nodes": node}, check=True)["staged_nodes"] == [node]
        assert "lock" in drills.leftovers(lab, node)
        assert play.playbook("headroom.eviction.cleanup", {"eviction_hosts": node}).ok
        eventually(lambda: drills.leftovers(lab, node) == [])
        assert lab.configz(node) == configured
        assert [taint["key"] for taint in lab.get("nodes", node)["spec"]["taints"]] == ["example.com/theirs"]
    finally:
        lab.kubectl("taint", "node", node, "example.com/theirs-")
    assert not play.module("eviction_cleanup", {"nodes": node})["changed"]


@lanes.test()
def test_an_eviction_that_does_not_come_and_an_oom_kill_fail_the_drill(lab, play, node):
    slow = {**proposal(play, node, "memory", max_memory="400Mi"), "soft_grace_period": {"memory.available": "1h"}}
    with drills.restricted_namespace(lab) as probes, drills.trial(play, node, **slow):
        options = {"kind": "memory", "node": node, "namespace": probes, "max_memory": "400Mi"}
        run = play.start_module("eviction_check", {**options, "timeout": 180})
        hog = drills.running_probe(lab, probes, "hog")
        eventually(lambda: "holding" in lab.kubectl("-n", probes, "logs", hog).removeprefix("holding 0"))
        # Small intruders fill the container, so the kernel picks one of the hog's own, larger processes.
        fill = "B=/bin/busybox; for i in $($B seq 20); do $B dd if=/dev/zero bs=24M count=1 | $B sleep 60 & done; wait"
        lab.kubectl("-n", probes, "exec", hog, "--", "/bin/busybox", "sh", "-c", fill, check=False)
        killed = run.results[-1]
        assert (killed["passed"], killed["verdict"], killed["code"]) == (False, "oom_killed", "oom_killed")
        assert lab.condition(node, "MemoryPressure") == "False"
        late = play.module("eviction_check", {**options, "timeout": 15})
        assert (late["verdict"], late["code"]) == ("survived", "not_evicted"), late
        assert drills.leftovers(lab, node) == []


@lanes.test()
def test_a_hog_stops_at_its_cap_and_its_deletion_is_no_eviction(lab, play, node):
    with drills.restricted_namespace(lab) as probes:
        options = {"expect": "survives", "max_memory": "128Mi", "namespace": probes, "timeout": 180}
        run = play.start_module("eviction_check", {"kind": "memory", "node": node, **options})
        hog = drills.running_probe(lab, probes, "hog")
        lab.kubectl("-n", probes, "annotate", "pod", hog, "--overwrite", "headroom.eviction/target=5000")
        eventually(lambda: "holding 128" in lab.kubectl("-n", probes, "logs", hog))
        assert drills.check(play, node, "memory", **options)["code"] == "drill_in_progress"
        lab.kubectl("-n", probes, "annotate", "pod", hog, "--overwrite", "headroom.eviction/target=6000")
        assert drills.check(play, node, "taint")["code"] == "drill_in_progress"
        assert not play.module("eviction_cleanup", {"nodes": node})["changed"]
        assert "lock" in drills.leftovers(lab, node)
        assert lab.kubectl("-n", probes, "logs", hog).splitlines() == ["holding 0", "holding 128"]
        lab.kubectl("-n", probes, "delete", "pod", hog)
        assert (run.results[-1]["verdict"], run.results[-1]["code"]) == ("deleted", "probe_deleted")


@lanes.test()
def test_the_taint_drill_refuses_real_pods_and_then_evicts_on_time(lab, play, node):
    with drills.bystanders(lab, node) as namespace:
        refused = drills.check(play, node, "taint")
    assert refused["code"] == "workload_at_risk"
    assert f"{namespace}/best-effort, {namespace}/guaranteed" in refused["msg"]
    with drills.restricted_namespace(lab) as probes:
        result = drills.check(play, node, "taint", namespace=probes, toleration_seconds="3s")
        events = lab.items("events", probes, fields="reason=TaintManagerEviction")
    assert result["passed"], result
    marked = {event["involvedObject"]["name"].split("-")[-1] for event in events if "Marking" in event["message"]}
    assert marked == {"intolerant", "timed"}
    assert result["seconds"] >= 3
    assert drills.leftovers(lab, node) == []


@lanes.test()
def test_the_api_drill_fails_when_budgets_overlap(lab, play, node):
    with drills.restricted_namespace(lab) as probes:
        spec = {"minAvailable": 0, "selector": {}}
        metadata = {"name": "everything", "namespace": probes}
        lab.apply({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec})
        result = drills.check(play, node, "api", namespace=probes)
        assert (result["passed"], result["code"]) == (False, "eviction_refused")
        assert "more than one PodDisruptionBudget" in result["msg"]
        assert drills.leftovers(lab, node) == []


@lanes.test()
def test_every_pressure_kind_fails_without_a_threshold(lab, play, node):
    run = drills.start_verify(play, node, verify_kinds=", ".join(PRESSURE_KINDS))
    codes = {kind: result["code"] for kind, result in drills.results_of(run).items()}
    assert codes == dict.fromkeys(PRESSURE_KINDS, "threshold_disabled")
    assert not run.ok


@lanes.test()
def test_storage_limit_fails_without_isolation(lab, play, node):
    with kubelet_with(lab, play, node, "localStorageCapacityIsolation", False):
        assert drills.check(play, node, "storage_limit")["code"] == "isolation_disabled"


@lanes.test()
def test_probes_that_cannot_run_say_why(lab, play, node):
    with drills.restricted_namespace(lab) as probes:
        missing = drills.check(play, node, "api", namespace=probes, image="localhost/NOT-A-NAME")
        assert (missing["code"], missing["verdict"]) == ("image_missing", "not_run")
        lab.kubectl("-n", probes, "create", "quota", "none", "--hard=pods=0")
        eventually(lambda: lab.get("resourcequotas", "none", probes)["status"])
        refused = drills.check(play, node, "api", namespace=probes)
        assert refused["code"] == "probe_not_admitted"
        assert "exceeded quota" in refused["msg"]
        assert drills.leftovers(lab, node) == []


@lanes.test()
def test_an_unreachable_host_stays_in_the_report_and_check_mode_stages_nothing(lab, play, node):
    configured = lab.configz(node)
    run = drills.start_verify(
        play, node, verify_kinds="memory", verify_staging="always", ansible_host="no-such-container"
    )
    assert drills.results_of(run)["memory"]["code"] == "host_unreachable"
    assert "0 drills passed, 1 failed" in run.output
    assert not run.ok
    run = play.playbook(
        "headroom.eviction.verify", {"eviction_hosts": node, "verify_staging": "always"}, options=["--check"]
    )
    assert "would run with these trial settings" in drills.results_of(run)["memory"]["msg"]
    assert [finding["code"] for finding in drills.results_of(run)["memory"]["findings"]] == ["signal_unprotected"]
    assert run.ok, run.output
    assert lab.configz(node) == configured
    assert drills.leftovers(lab, node) == []


@lanes.test()
def test_staging_is_refused_where_a_restart_would_cost_a_pod(lab, play, node):
    started = lab.shell(node, "systemctl show -p MainPID kubelet")
    with lab.namespace() as namespace:
        lab.kubectl("label", "node", node, "example.com/disk=ssd")
        try:
            lab.start(lab.pod(namespace, "pinned", node, nodeSelector={"example.com/disk": "ssd"}))
        finally:
            lab.kubectl("label", "node", node, "example.com/disk-")
        run = drills.start_verify(
            play, node, verify_kinds="memory", verify_staging="always", verify_allow=drills.AT_RISK
        )
        result = drills.results_of(run)["memory"]
        audit = play.playbook("headroom.eviction.audit", {"eviction_hosts": node, "audit_read_hosts": False})
        assert lab.get("pods", "pinned", namespace)["status"]["phase"] == "Running"
    assert (run.ok, result["code"]) == (False, "node_affinity_mismatch")
    assert f"{namespace}/pinned" in result["msg"]
    assert f"{namespace}/pinned" in audit.output
    assert lab.shell(node, "systemctl show -p MainPID kubelet") == started


@lanes.test()
def test_a_real_pod_that_is_killed_during_a_drill_fails_it_and_one_that_is_deleted_does_not(lab, play, node):
    with lab.namespace() as namespace, drills.restricted_namespace(lab) as probes:
        lab.start(*(lab.pod(namespace, name, node) for name in ("killed", "deleted")))
        options = {"kind": "api", "node": node, "namespace": probes, "expect": "survives", "timeout": 12}
        run = play.start_module("eviction_check", options)
        drills.running_probe(lab, probes, "control")
        container = lab.get("pods", "killed", namespace)["status"]["containerStatuses"][0]["containerID"]
        lab.shell(node, f"ctr -n k8s.io tasks kill -s KILL {container.partition('://')[2]}")
        lab.kubectl("-n", namespace, "delete", "pod", "deleted", "--grace-period=1")
        result = run.results[-1]
    assert result["code"] == "workload_disturbed"
    assert [each["pod"] for each in result["lost_pods"]] == [f"{namespace}/killed"]


@lanes.test()
def test_a_run_that_drills_nothing_fails_unless_it_is_a_slice(lab, play, node):
    run = drills.start_verify(play, lab.control_plane)
    assert (run.ok, run.results[-1]["code"]) == (False, "nothing_drilled")
    run = drills.start_verify(play, lab.control_plane, awx_workflow_job_id=7)
    assert run.ok, run.output
    assert "nothing is proved" in run.output
