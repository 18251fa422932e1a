"""One story, in order, because every change restarts the control plane: off, refused, rolled back, restored."""

import pytest
from support.lab import eventually

MANIFESTS = "/etc/kubernetes/manifests"
ORIGINALS = "/var/tmp/scenario-manifests"
KUBECONFIG = "/etc/kubernetes/controller-manager.conf"
TAINT = "scenario/controller=off:NoExecute"
MODULE = "taint_eviction_controller"


@pytest.fixture(scope="module")
def namespace(lab):
    with lab.namespace() as name:
        yield name


@pytest.fixture(scope="module")
def stranded(lab, namespace):
    """Returns a pod whose node has a taint that it does not tolerate, or None once it is gone."""
    node = lab.workers[0]
    lab.start(lab.pod(namespace, "stranded", node))
    lab.kubectl("taint", "node", node, TAINT)
    yield lambda: lab.get("pods", "stranded", namespace)
    lab.kubectl("taint", "node", node, f"{TAINT}-")


def manifests(lab, folder=MANIFESTS):
    """Name, mode, owner and digest of every file, hidden ones included."""
    listing = r"find . -type f -printf '%m %U ' -exec sha256sum {} \; | sort"
    return lab.shell(lab.control_plane, f"cd {folder}; {listing}")


def running_controllers(lab):
    """What the live controller manager says that it runs; empty until it leads."""
    fetch = (
        "import ssl, urllib.request as r; "
        "print(r.urlopen('https://127.0.0.1:10257/healthz?verbose', context=ssl._create_unverified_context()).read())"
    )
    answer = lab.shell(lab.control_plane, "python3 -", stdin=fetch, check=False)
    return answer if "node-lifecycle-controller" in answer else ""


def default_tolerations(lab):
    pod = lab.kubectl(
        *("-n", "kube-system", "run", "new", f"--image={lab.image}", "--dry-run=server"),
        "-o=jsonpath={range .spec.tolerations[*]}{.key}={.tolerationSeconds} {end}",
    )
    return [entry.removeprefix("node.kubernetes.io/") for entry in pod.split()]


def test_only_the_flags_changed_and_no_file_was_added(lab):
    differences = lab.shell(lab.control_plane, f"diff -r {ORIGINALS} {MANIFESTS} | grep -v -e ^diff -e '^[0-9-]'")
    assert differences.splitlines() == [
        ">     - --default-not-ready-toleration-seconds=240",
        ">     - --default-unreachable-toleration-seconds=270",
        "<     - --controllers=*,bootstrapsigner,tokencleaner",
        ">     - --controllers=*,bootstrapsigner,tokencleaner,-taint-eviction-controller",
    ]


def test_a_new_pod_gets_the_default_seconds(lab):
    assert default_tolerations(lab) == ["not-ready=240", "unreachable=270"]


def test_the_controller_is_off_and_info_says_so(lab, play):
    assert "taint-eviction-controller" not in eventually(lambda: running_controllers(lab))
    info = play.module(f"{MODULE}_info", {})
    assert info["enabled"] is False
    assert (info["default_not_ready_toleration_seconds"], info["default_unreachable_toleration_seconds"]) == (240, 270)
    assert [finding["code"] for finding in info["findings"]] == ["controller_off"]


def test_a_taint_evicts_nothing_and_the_drill_says_why(lab, play, stranded):
    options = {"kind": "taint", "node": lab.workers[0], "timeout": 8, "allow": ["workload_at_risk"]}
    lab.kubectl("taint", "node", lab.workers[0], f"{TAINT}-")
    try:
        drill = play.module("eviction_check", options)
    finally:
        lab.kubectl("taint", "node", lab.workers[0], TAINT)
    assert (drill["passed"], drill["code"]) == (False, "controller_off")
    assert stranded()["status"]["phase"] == "Running"


def test_switching_on_names_the_pods_that_would_go(lab, play, namespace, stranded):
    refused = play.module(MODULE, {"enabled": True}, host=lab.control_plane, check=True)
    assert refused["code"] == "workload_at_risk"
    assert f"{namespace}/stranded" in refused["msg"]
    assert "deletionTimestamp" not in stranded()["metadata"]


@pytest.mark.soak
def test_a_manifest_that_does_not_come_up_is_rolled_back(lab, play):
    """The controller manager reads its kubeconfig only at the start, so damage shows only in the new process."""
    node, before = lab.control_plane, manifests(lab)
    lab.shell(node, f"cp -p {KUBECONFIG} /var/tmp/scenario-kubeconfig; echo '[' > {KUBECONFIG}")
    try:
        run = play.start_module(MODULE, {"enabled": True, "allow": ["workload_at_risk"]}, host=node)
        eventually(lambda: ".headroom-old" in lab.shell(node, f"ls -A {MANIFESTS}"))
        eventually(lambda: ".headroom-old" not in lab.shell(node, f"ls -A {MANIFESTS}"), seconds=200)
    finally:
        lab.shell(node, f"cat /var/tmp/scenario-kubeconfig > {KUBECONFIG}; rm /var/tmp/scenario-kubeconfig")
    result = run.results[-1]
    assert (result["code"], result["rolled_back"], result["recovered"]) == ("component_failed", True, True), result
    assert "controller-manager.conf" in result["msg"]
    assert manifests(lab) == before
    assert "-taint-eviction-controller" in lab.shell(node, "cat /proc/[0-9]*/cmdline | grep -az ^--controllers=")


def test_absent_restores_every_byte_and_the_overdue_eviction_follows(lab, play, stranded):
    assert stranded()
    result = play.module(MODULE, {"state": "absent", "allow": "workload_at_risk"}, host=lab.control_plane)
    assert result["restarted"] == ["kube-apiserver", "kube-controller-manager"], result
    shown = lab.kubectl("-n", "kube-system", "get", "pod", f"kube-controller-manager-{lab.control_plane}", "-o=yaml")
    assert "taint-eviction-controller" not in shown
    assert manifests(lab) == manifests(lab, ORIGINALS)
    leftovers = "find /var/lib /etc/systemd/system -maxdepth 2 -path '*headroom*control-plane*'"
    assert lab.shell(lab.control_plane, leftovers) == ""
    assert default_tolerations(lab) == ["not-ready=300", "unreachable=300"]
    eventually(lambda: stranded() is None)
    assert play.module(f"{MODULE}_info", {})["recent_deletions"] >= 1
