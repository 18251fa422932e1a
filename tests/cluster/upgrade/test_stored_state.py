"""What an earlier release stored is read whole, counts as unchanged, and is undone to the byte."""

import json

import pytest
from support import drills, samples
from support.fleet import ready_status
from support.lab import eventually

ON_NODES = samples.recorded("nodes")
TRIALS = {name: sample for name, sample in ON_NODES.items() if "revert_after" in sample["tasks"][-1]}
FINAL = {name: sample for name, sample in ON_NODES.items() if name not in TRIALS}
REPORTS = samples.recorded("reports")
UNDO_UNIT = "headroom-eviction-undo-kubelet"


def each_of(found):
    return pytest.mark.parametrize("sample", found.values(), ids=found)


def oldest_of(found):
    """Each case as the oldest release stored it. What later ones stored is left to `make soak`."""
    oldest = {name.partition("-")[2]: name for name in sorted(found, reverse=True)}.values()
    cases = [pytest.param(found[name], id=name, marks=() if name in oldest else pytest.mark.soak) for name in found]
    return pytest.mark.parametrize("sample", cases)


def set_timer(node, seconds):
    """A trial's deadline is counted from the node's boot, so it cannot be part of a sample."""
    timer = f'json.dumps({{"due": time.monotonic() + {seconds}, "trial": True}})'
    node.shell(
        f"mkdir -p /run/headroom-eviction; cd /run/headroom-eviction; "
        f"python3 -c 'import json, time; print({timer})' >new; mv new kubelet.timer"
    )


def inherit(node, sample):
    """Leave the node as the release did, and return its files and settings as they were before that."""
    samples.lay_down(node, sample["before"])
    if any(sample["before"].values()):
        node.restart()
    original = node.files(), node.configz()
    samples.lay_down(node, sample["after"])
    if sample in TRIALS.values():
        set_timer(node, 3600)
        node.shell(f"systemctl daemon-reload; systemctl start {UNDO_UNIT}")
    node.restart()
    assert node.hard()["memory.available"] == sample["tasks"][-1]["hard"]["memory.available"]
    return original


@oldest_of(FINAL)
def test_settings_are_read_kept_and_removed(kubelet, sample):
    original = inherit(kubelet, sample)
    inherited, (options,) = kubelet.state(), sample["tasks"]

    owned = kubelet.info()["owned"]
    assert (owned["evictionHard"], owned["systemReserved"]) == (options["hard"], options["system_reserved"])
    assert not kubelet.must_set(**options, exclusive=True)["changed"]
    assert kubelet.state() == inherited

    assert kubelet.must_set(state="absent")["changed"]
    assert (kubelet.files(), kubelet.configz()) == original


@each_of({name: sample for name, sample in FINAL.items() if name.startswith("0.2.0")})
def test_a_policy_adopts_what_it_names_with_no_restart_and_leaves_the_rest(kubelet, play, sample):
    def configure(**settings):
        given = {"eviction_hosts": kubelet.name, "eviction_policy": {"kubelet": settings}, "eviction_soak": 0}
        run = play.playbook(
            "headroom.eviction.configure", {**given, "kubelet_write_to": options.get("write_to", "auto")}
        )
        assert (run.ok, "origin_unknown" in run.output) == (True, True), run.output

    _files, original = inherit(kubelet, sample)
    pid, (options,) = kubelet.pid(), sample["tasks"]
    configure(hard=options["hard"])
    assert (kubelet.pid(), kubelet.info()["pending_restart"]) == (pid, False)
    configure()
    assert (kubelet.hard(), kubelet.configz()["systemReserved"]) == (
        original["evictionHard"],
        options["system_reserved"],
    )


@oldest_of(TRIALS)
def test_a_running_trial_is_read_kept_and_removed(kubelet, sample):
    original = inherit(kubelet, sample)
    inherited = kubelet.state()

    repeated = kubelet.must_set(**sample["tasks"][-1])
    assert not repeated["changed"]
    assert 0 < repeated["trial_seconds_left"] < 3600
    assert kubelet.state() == inherited

    assert kubelet.must_set(state="absent")["changed"]
    assert (kubelet.files(), kubelet.configz()) == original


@oldest_of({name: sample for name, sample in TRIALS.items() if sample["tasks"][1:]})
@pytest.mark.parametrize("ending", ["no_trial", "expiry"])
def test_the_end_of_a_trial_brings_back_the_settings_under_it(kubelet, sample, ending):
    inherit(kubelet, sample)
    policy = sample["tasks"][0]

    if ending == "no_trial":
        assert kubelet.must_set(state="no_trial")["changed"]
    else:
        set_timer(kubelet, 0)
    eventually(kubelet.is_settled)
    kubelet.await_ready()

    assert kubelet.hard()["memory.available"] == policy["hard"]["memory.available"]
    assert not kubelet.must_set(**policy, exclusive=True)["changed"]


def contents(objects):
    """koordlet's thresholds are JSON inside a ConfigMap, where the layout of the text is not kept."""

    def parsed(text):
        return json.loads(text) if text.startswith("{") else text

    return [{**each, "data": {key: parsed(text) for key, text in each.get("data", {}).items()}} for each in objects]


@each_of(samples.recorded("objects"))
def test_ownership_records_are_read_kept_and_undone(lab, play, namespace, sample):
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": sample["after"]})
    place = {**samples.place(sample, namespace), **{k: v for k, v in sample["options"].items() if k == "wait"}}
    manager = sample.get("field_manager", "kubectl")
    lab.kubectl("-n", namespace, "create", f"--field-manager={manager}", "-f", "-", stdin=listed)
    try:
        repeated = play.module(sample["module"], {**sample["options"], **place})
        assert (repeated["failed"], repeated["changed"]) == (False, False), repeated
        assert samples.read_back(lab, namespace, sample["after"]) == sample["after"]

        for name in place.get("nodes", ()):  # An owner opens only a node that is Ready.
            lab.kubectl("patch", "node", name, "--subresource=status", "-p", json.dumps({"status": ready_status()}))
        removed = play.module(sample["module"], {**sample.get("undo", {"state": "absent"}), **place})
        assert (removed["failed"], removed["changed"]) == (False, True), removed
        assert contents(samples.read_back(lab, namespace, sample["after"])) == contents(sample["before"])
    finally:
        lab.kubectl("-n", namespace, "delete", "-f", "-", stdin=listed)


@pytest.mark.parametrize("name", sorted({each["playbook"] for each in REPORTS.values()}))
def test_reports_keep_every_key_and_its_type(lab, play, tmp_path, name):
    earlier = {release: sample for release, sample in REPORTS.items() if sample["playbook"] == name}
    variables = {key: value for sample in earlier.values() for key, value in sample["variables"].items()}
    where = {"eviction_hosts": lab.workers[1], f"{name}_report_dir": str(tmp_path)}
    run = play.playbook(f"headroom.eviction.{name}", {**variables, **where, "audit_fail_on": "never"})
    assert run.ok, run.output

    report = json.loads((tmp_path / f"{name}.json").read_text())
    for release, sample in earlier.items():
        assert report["format"] == sample["report"]["format"], release
        assert samples.shape(sample["report"]) - samples.shape(report) == set(), release


@each_of({name: sample for name, sample in samples.recorded("leftovers").items() if "lock" in sample})
def test_what_a_killed_drill_left_is_cleaned_up(lab, play, sample):
    node = lab.workers[1]
    for metadata in sample["namespaces"]:
        annotations = {**metadata["annotations"], "headroom.eviction/node": node}
        lab.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {**metadata, "annotations": annotations}})
    marks = {"metadata": {"annotations": {drills.MARK: sample["lock"]}}, "spec": {"taints": sample["taints"]}}
    lab.kubectl("patch", "node", node, "--type=merge", "-p", json.dumps(marks))
    assert len(drills.leftovers(lab, node)) >= 3
    assert play.playbook("headroom.eviction.cleanup", {"eviction_hosts": node}).ok
    eventually(lambda: drills.leftovers(lab, node) == [])


@each_of({name: sample for name, sample in samples.recorded("leftovers").items() if "spec" in sample})
def test_the_slot_of_a_killed_restart_is_taken_over(kubelet, lab, namespace, sample):
    metadata = {**sample["metadata"], "name": "headroom-eviction-restart-0", "namespace": namespace}
    lab.apply({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", **sample, "metadata": metadata})
    kubelet.must_set(max_pod_grace_period=7, max_concurrent_restarts=1, lease_namespace=namespace)
    assert lab.items("leases", namespace) == []
