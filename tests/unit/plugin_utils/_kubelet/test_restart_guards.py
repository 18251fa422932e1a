"""A change and kubelet_eviction_info judge a restart alike. A scripted server stands in for the API."""

import base64
import json
from dataclasses import replace

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.host import TUNABLES
from ansible_collections.headroom.eviction.plugins.module_utils._node.kubelet_facts import KubeletFacts
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet import inspection
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.guards import assess, start_needs
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.guards import GUARDS
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import Observed
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.plan import plan
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.sources import Sources, files_of
from support.objects import node, pod

CONFIG, GI = "/k/config.yaml", 2**30
HEAD = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
CAPACITY = {"cpu": "4", "memory": "16Gi"}
HARMLESS = {"evictionMaxPodGracePeriod": 7}
SWAP, UNTUNED, V1 = {"swap_devices": ["/swap"]}, {"tunables": {**TUNABLES, "kernel.panic": "0"}}, {"cgroup_version": 1}


def observed(config=(), flags=(), host=(), version="1.34.3", api=None, configz=None, files=()):
    texts = {CONFIG: json.dumps({**HEAD, **dict(config)}), **dict(files)}
    stored = {
        path: {"content": base64.b64encode(text.encode()).decode(), "modified": 1} for path, text in texts.items()
    }
    facts = KubeletFacts(
        "kubelet.service",
        "/usr/bin/kubelet $ARGS",
        False,
        "n",
        "id",
        None,
        version=version,
        started_at=2,
        layout="kubeadm",
    )
    facts.config_file, facts.files, facts.capacity, facts.host = CONFIG, stored, CAPACITY, dict(host)
    facts.arguments, facts.signals = [[flag, "/unit"] for flag in flags], {"memory.available": (8 * GI, 16 * GI)}
    status = {"nodeInfo": {"kubeletVersion": f"v{version}"}, "capacity": CAPACITY, "allocatable": CAPACITY}
    return Observed(
        Sources(facts, files_of(facts)), "n", api, {**node("n"), "status": status} if api else None, configz
    )


def judged(seen, wanted=None, step=None):
    """Without the guard that a node with no cluster access always meets."""
    found = assess(seen, plan(seen, wanted or HARMLESS, False, "auto"), step)
    return replace(found, guards=[each for each in found.guards if each.code != "pods_unchecked"])


def codes(findings):
    return [each["code"] if isinstance(each, dict) else each.code for each in findings]


@pytest.mark.parametrize(
    ("shape", "code"),
    [
        ({"host": {"tunables": TUNABLES, **V1}, "config": {"protectKernelDefaults": True}}, None),
        ({"host": SWAP}, "swap_enabled"),
        ({"host": SWAP, "config": {"failSwapOn": False}}, None),
        ({"host": SWAP, "flags": ["--fail-swap-on=false"]}, None),
        ({"host": SWAP, "config": {"failSwapOn": False}, "flags": ["--fail-swap-on"]}, "swap_enabled"),
        ({"host": UNTUNED}, None),
        ({"host": UNTUNED, "flags": ["--protect-kernel-defaults", "--v=2"]}, "kernel_tunables"),
        ({"host": V1, "version": "1.35.0"}, "cgroup_version"),
        ({"host": V1, "version": "1.35.0", "config": {"failCgroupV1": False}}, None),
        ({"host": V1, "config": {"failCgroupV1": True}}, "cgroup_version"),
        ({"host": V1, "version": "1.30.3", "config": {"failCgroupV1": True}}, None),
        ({"host": V1, "config": {"memorySwap": {"swapBehavior": "LimitedSwap"}}}, "cgroup_version"),
        ({"version": "1.35.0", "flags": ["--pod-infra-container-image=pause"]}, "flag_removed"),
        ({"config": {"enableSystemLogQuery": True}}, "feature_gate_missing"),
    ],
)
def test_what_would_stop_the_next_kubelet_is_refused_and_shown(shape, code):
    seen = observed(**shape)
    guards, info = judged(seen).guards, inspection.describe(seen, {})
    assert codes(guards) == ([code] if code else [])
    assert set(codes(guards)) <= set(GUARDS)
    assert info["next_restart"]["guards"] == [each.as_dict() for each in guards]
    assert all(each.as_dict() in info["findings"] for each in guards)
    assert info["next_restart"]["starts"] == (code is None)


def test_what_the_files_leave_open_is_taken_from_the_running_kubelet():
    sources = observed().sources
    hidden = start_needs(sources, {"failSwapOn": False, "protectKernelDefaults": True})
    assert (hidden["fail_swap_on"], hidden["protect_kernel_defaults"]) == (False, True)
    assert [name for name, needed in start_needs(sources).items() if needed] == ["fail_swap_on"]


def test_the_next_release_is_judged_apart_from_the_findings():
    info = inspection.describe(observed(host={**V1, **SWAP}, flags=["--pod-infra-container-image=pause"]), {})
    assert codes(info["next_restart"]["next_release"]) == ["cgroup_version", "flag_removed"]
    assert {"swap_enabled", "cgroup_version", "flag_removed"} & set(codes(info["findings"])) == {"swap_enabled"}


@pytest.mark.parametrize(("host", "found"), [({}, ["cgroup_missing"]), ({"cgroup_driver": "systemd"}, [])])
def test_a_cgroup_is_looked_for_where_the_runtimes_driver_puts_it(host, found):
    def step(_name, paths):
        return {path: {"missing": [] if path == "/runtime.slice" else ["cpu"], "memory": 0, "pid": 0} for path in paths}

    seen = observed({"kubeReserved": {"cpu": "1"}, "kubeReservedCgroup": "/runtime"}, host=host)
    assert codes(judged(seen, {"enforceNodeAllocatable": ["pods", "kube-reserved"]}, step).guards) == found


def test_daemons_are_not_capped_below_their_use():
    def step(_name, paths):
        return {path: {"missing": [], "memory": 2 * GI, "pid": 300} for path in paths}

    seen = observed({"kubeReserved": {"memory": "1Gi", "pid": "200"}, "kubeReservedCgroup": "/runtime"})
    memory, pids = judged(seen, {"enforceNodeAllocatable": ["kube-reserved"]}, step).guards
    assert ("uses 2Gi" in memory.message, "uses 300 processes" in pids.message) == (True, True)


@pytest.mark.parametrize(("text", "stale"), [('{"entries": {"pod": {}}}', True), ("{", False)])
def test_a_checkpoint_that_must_be_reset_needs_a_drained_node(text, stale):
    path = "/var/lib/kubelet/cpu_manager_state"
    seen = observed({"cpuManagerPolicy": "static", "kubeReserved": {"cpu": "2"}}, files={path: text})
    found = judged(seen, {"kubeReserved": {"cpu": "1"}})
    assert (codes(found.guards), found.stale_checkpoints) == (
        ["cpu_manager_checkpoint", "not_drained"] * stale,
        [path] * stale,
    )


@pytest.fixture
def with_pods(server, api):
    def with_pods(listing):
        server.script = lambda request: listing if request.path.endswith("/pods") else {"node": {"nodeName": "n"}}
        return observed(api=api, configz=observed().on_disk.settings)

    return with_pods


def test_a_pod_that_would_be_rejected_is_refused_and_shown(with_pods):
    seen = with_pods({"items": [pod("picky", nodeSelector={"disk": "ssd"}), pod("plain")]})
    (guard,) = judged(seen).guards
    info = inspection.describe(seen, {})
    assert (guard.code, guard.as_dict() in info["findings"]) == ("node_affinity_mismatch", True)
    assert [(each["pod"], each["reason"]) for each in info["next_restart"]["rejected"]] == [
        ("ns/picky", "NodeAffinity")
    ]


def test_credentials_that_may_not_list_pods_still_get_the_rest(with_pods):
    info = inspection.describe(with_pods((403, {"message": "forbidden"})), {})
    assert (info["verified"], info["next_restart"]["pods_checked"]) == ("api", False)


def test_an_unread_edit_is_judged_as_the_next_restart_would_bring_it(server, api):
    listing = {"items": [pod("db", memory="8Gi")]}
    server.script = lambda request: listing if request.path.endswith("/pods") else {"node": {"nodeName": "n"}}
    running = observed({"kubeReserved": {"cpu": "1"}}).on_disk.settings
    info = inspection.describe(observed({"systemReserved": {"memory": "10Gi"}}, api=api, configz=running), {})
    assert [each["reason"] for each in info["next_restart"]["rejected"]] == ["OutOfmemory"]
    assert {"allocatable_below_requests", "pending_restart"} <= set(codes(info["findings"]))
    assert info["sources"]["kubeReserved"] == {"cpu": "the files as they were at the last start"}
    assert not info["sources"].get("systemReserved")


def test_a_kubelet_that_is_down_on_its_files_is_said_not_to_start():
    seen = observed({"evictionSoft": {"memory.available": "1Gi"}})
    seen.facts.started_at = None
    info = inspection.describe(seen, {})
    assert codes(info["findings"])[:2] == ["kubelet_not_running", "will_not_start"]
    assert not info["next_restart"]["starts"]
