"""What recorded verdicts cannot show: codes, warnings, sources, other machines and newer releases."""

import copy
from types import MappingProxyType

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import fields, schema
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.flags import parse_flags
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.options import settings_from_options
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import (
    Inputs,
    review,
    review_configz,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from hypothesis import given, settings
from hypothesis import strategies as st

GI, MI = 2**30, 2**20
NODE = MappingProxyType({"cpu": "4", "memory": "16Gi", "ephemeral-storage": "100Gi", "pods": "110"})
MEMORY, NODEFS, IMAGEFS = "memory.available", "nodefs.available", "imagefs.available"


def judge(config, dropin=None, flags=(), version="1.34.3", capacity=NODE):
    return review(Inputs(version, config, [("50.conf", dropin)] if dropin is not None else [], flags), capacity)


def codes(findings):
    return [finding.code for finding in findings]


def soft(value="1Gi", grace="1m", cap=60, signal=MEMORY):
    return {
        "evictionSoft": {signal: value},
        "evictionSoftGracePeriod": {signal: grace},
        "evictionMaxPodGracePeriod": cap,
    }


def test_one_threshold_in_the_file_loses_the_other_defaults():
    verdict = judge({"evictionHard": {MEMORY: "400Mi"}})

    assert verdict.effective["evictionHard"] == {MEMORY: "400Mi"}
    assert codes(verdict.warnings) == ["defaults_lost"]
    assert "nodefs.available<10%" in verdict.warnings[0].message


@pytest.mark.parametrize(("version", "expected"), [("1.32.3", ["defaults_lost", "ignored_setting"]), ("1.33.0", [])])
def test_merging_defaults_needs_1_33(version, expected):
    config = {"evictionHard": {MEMORY: "400Mi"}, "mergeDefaultEvictionSettings": True}

    assert codes(judge(config, version=version).warnings) == expected


def test_a_flag_wins_and_is_named():
    verdict = judge(
        {"evictionHard": {NODEFS: "12%"}}, flags=["--eviction-hard=imagefs.available<5%,nodefs.available<5%"]
    )

    assert verdict.effective["evictionHard"][NODEFS] == "5%"
    assert verdict.sources["evictionHard"][NODEFS] == "flag --eviction-hard"
    assert verdict.flagged == {"evictionHard": "--eviction-hard"}
    assert "shadowed_by_flag" in codes(verdict.warnings)


def test_each_soft_signal_needs_a_grace_period():
    verdict = judge({"evictionSoft": {MEMORY: "1Gi", NODEFS: "20%"}, "evictionSoftGracePeriod": {MEMORY: "1m"}})

    with pytest.raises(EvictionError, match=r"evictionSoft\[nodefs.available\]") as refusal:
        verdict.require_start()
    assert refusal.value.code == "soft_without_grace_period"
    assert MEMORY not in refusal.value.message


def test_a_flag_string_becomes_a_map_and_one_intact_argument():
    written = "memory.available<300Mi,nodefs.available<8%"
    hard = settings_from_options({"hard": written})["evictionHard"]

    assert hard == {MEMORY: "300Mi", NODEFS: "8%"}
    assert fields.render_flag("evictionHard", hard) == f"--eviction-hard={written}"
    assert codes(judge({}, flags=["--eviction-hard=memory.available"]).errors) == ["invalid_flag"]


def test_zero_is_refused_and_the_off_switch_is_reported():
    (error,) = judge({"evictionHard": {MEMORY: "0"}}).errors
    assert "0%" in error.message

    for switch in ("0%", "100%"):
        (warning,) = judge({}, {"evictionHard": {NODEFS: switch}}).warnings
        assert (warning.code, NODEFS in warning.message) == ("threshold_disabled", True)


def test_raising_a_reservation_predicts_the_new_allocatable():
    running = {"evictionHard": {MEMORY: "100Mi"}, "systemReserved": {"memory": "1Gi", "cpu": "1"}}
    before = copy.deepcopy(running)

    verdict = review_configz("v1.34.3", {"kubeletconfig": running}, NODE, {"systemReserved": {"memory": "4Gi"}})

    assert verdict.allocatable == {"cpu": 3000, "memory": 12188 * MI, "ephemeral-storage": 100 * GI}
    assert running == before


def test_disk_thresholds_alone_leave_memory_unprotected():
    verdict = review_configz("v1.31.4+k3s1", {"evictionHard": {NODEFS: "5%", IMAGEFS: "5%"}})

    assert verdict.warnings[0].code == "no_memory_threshold"


@pytest.mark.parametrize(
    ("cap", "expected"), [(None, ["no_pod_grace"]), (-1, ["no_pod_grace"]), (7200, ["long_pod_grace"]), (60, [])]
)
def test_the_cap_on_pod_grace(cap, expected):
    assert codes(judge(soft(cap=cap)).warnings) == expected


@pytest.mark.parametrize(
    ("dropin", "expected"),
    [
        ({}, []),
        (soft("101Mi"), ["threshold_unreachable"]),
        (soft("200Mi"), []),
        (soft("100Mi"), ["soft_preempted", "threshold_unreachable"]),
        (soft("0.5%"), ["soft_preempted", "threshold_unreachable"]),
        (soft("9Gi", signal=NODEFS), ["soft_preempted"]),
        (soft(grace="0s"), ["soft_acts_as_hard"]),
        ({"evictionHard": {IMAGEFS: "20%"}}, ["eviction_before_image_gc"]),
        ({"evictionHard": {NODEFS: "20Gi"}}, ["eviction_before_image_gc"]),
        ({"imageGCHighThresholdPercent": 86}, ["eviction_before_image_gc"]),
        ({"evictionHard": {IMAGEFS: "20%"}, "imageGCHighThresholdPercent": 79, "imageGCLowThresholdPercent": 70}, []),
        ({"evictionHard": {NODEFS: "0.0%"}}, ["never_fires"]),
        ({"evictionHard": {NODEFS: "10"}}, ["never_fires"]),
        ({"evictionHard": {"containerfs.available": "5%"}}, ["never_fires"]),
        ({"evictionHard": {MEMORY: "500m"}}, ["no_memory_threshold", "never_fires"]),
        ({"evictionHard": {MEMORY: "100.0%"}}, ["always_fires", "nothing_allocatable"]),
        (soft("17Gi"), ["always_fires"]),
        ({"kubeReserved": {"memory": "500m"}}, ["tiny_reservation"]),
        ({"evictionSoftGracePeriod": {MEMORY: "1m"}}, ["ignored_setting"]),
        ({"mergeDefaultEvictionSettings": True}, ["ignored_setting"]),
        ({"reservedSystemCPUs": "0", "kubeReserved": {"cpu": "2"}}, ["ignored_setting"]),
        ({"eviction_hard": {}}, ["unknown_field"]),
    ],
)
def test_warnings(dropin, expected):
    verdict = judge({}, dropin)

    assert verdict.starts
    assert codes(verdict.warnings) == expected


@pytest.mark.parametrize(
    ("config", "code", "named"),
    [
        ({"kind": "Pod"}, "wrong_kind", "kind"),
        ({"evictionHard": {"pid.available": 1000}}, "wrong_type", "evictionHard[pid.available]"),
        ({"evictionHard": {"memory.free": "1Gi"}}, "unknown_signal", "memory.free"),
        ({"evictionHard": {MEMORY: "500MB"}}, "invalid_threshold", "500MB"),
        (soft(grace="90"), "invalid_grace_period", "evictionSoftGracePeriod"),
        ({"evictionMinimumReclaim": {MEMORY: "0%"}}, "invalid_reclaim", "evictionMinimumReclaim"),
        ({"kubeReserved": {"disk": "1Gi"}}, "unknown_resource", "disk"),
        ({"systemReserved": {"cpu": "-1"}}, "invalid_reservation", "systemReserved[cpu]"),
        ({"systemReserved": {"cpu": "5"}}, "reserved_above_capacity", "5000m"),
        ({"imageGCHighThresholdPercent": 80}, "invalid_image_gc", "imageGCLowThresholdPercent"),
        ({"enforceNodeAllocatable": ["kube-reserved"], "kubeReserved": {"cpu": "1"}}, "invalid_enforcement", "Cgroup"),
        ({"reservedSystemCPUs": "4"}, "invalid_reserved_cpus", "CPU 4"),
        ({"cpuManagerPolicy": "static"}, "static_cpu_without_reservation", "cpuManagerPolicy"),
        ({"memoryManagerPolicy": "Static"}, "reserved_memory_mismatch", "100Mi"),
        ({"reservedMemory": [{"limits": {"cpu": "1"}}]}, "invalid_reserved_memory", "cpu"),
        ({"maxPods": -1}, "invalid_setting", "maxPods"),
    ],
)
def test_refusals_have_a_code_and_name_the_field(config, code, named):
    verdict = judge(config)

    assert codes(verdict.errors) == [code]
    assert named in verdict.errors[0].message
    assert verdict.allocatable == {}


@pytest.mark.parametrize("version", ["1.30", "1.34"])
def test_each_value_keeps_its_source(version):
    inputs = Inputs(
        version,
        {"kubeReserved": {"cpu": "1", "memory": "1Gi"}},
        [("a.conf", {"evictionHard": {MEMORY: "1Gi", NODEFS: "3%"}}), ("b.conf", {"evictionHard": {NODEFS: "4%"}})],
        ["--node-ip", "10.0.0.1", "--eviction-max-pod-grace-period", "9"],
    )
    before = copy.deepcopy(inputs)

    sources = review(inputs).sources

    assert [sources["evictionHard"][key] for key in (MEMORY, NODEFS, IMAGEFS)] == [
        "drop-in a.conf",
        "drop-in b.conf",
        "default",
    ]
    assert sources["kubeReserved"] == {"cpu": "file", "memory": "file"}
    assert sources["evictionMaxPodGracePeriod"] == "flag --eviction-max-pod-grace-period"
    assert sources["enforceNodeAllocatable"] == "default"
    assert inputs == before


def test_an_empty_drop_in_directory_is_enough_to_undo_an_empty_enforcement_list():
    verdict = judge({"enforceNodeAllocatable": []}, flags=["--config-dir", "/etc/kubelet.d"])

    assert verdict.effective["enforceNodeAllocatable"] == ["pods"]
    assert codes(verdict.warnings) == ["ignored_setting"]


def test_huge_pages_come_off_memory_but_do_not_stop_the_kubelet():
    node = {"memory": "16Gi", "hugepages-1Gi": "4Gi", "hugepages-2Mi": "1Gi"}

    assert judge({}, capacity=node).allocatable == {"memory": 11 * GI - 100 * MI}
    assert judge({"kubeReserved": {"memory": "12Gi"}}, capacity=node).allocatable == {"memory": 0}


def test_without_capacity_only_what_needs_it_is_left_out():
    static = {"memoryManagerPolicy": "Static", "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}]}

    assert judge({"kubeReserved": {"memory": "1Ei"}}, capacity=None).starts
    assert judge({**static, "evictionHard": {MEMORY: "5%"}}, capacity=None).starts
    assert not judge(static, capacity=None).starts


@pytest.mark.parametrize(("version", "millicores"), [("1.36.1", 4000), ("1.37.0", 3999), ("1.99", 3999)])
def test_cpu_reservations_are_rounded_from_1_37(version, millicores):
    verdict = judge({"kubeReserved": {"cpu": "0.0006"}}, version=version)

    assert verdict.allocatable["cpu"] == millicores
    assert ("newer_version" in codes(verdict.warnings)) == (version == "1.99")


@pytest.mark.parametrize(("version", "code"), [("1.28.9", "unsupported_version"), ("latest", "invalid_version")])
def test_other_versions_are_refused(version, code):
    with pytest.raises(EvictionError) as refusal:
        judge({}, version=version)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("field", "a", "b", "same"),
    [
        ("evictionHard", {MEMORY: "1Gi"}, {MEMORY: "1024Mi"}, True),
        ("evictionHard", {MEMORY: "1Gi"}, {MEMORY: "1G"}, False),
        ("evictionHard", {MEMORY: "5%"}, {MEMORY: "5.0%"}, True),
        ("evictionHard", {MEMORY: "0%"}, {MEMORY: "100%"}, True),
        ("evictionHard", {MEMORY: "100.0%"}, {MEMORY: "100%"}, False),
        ("evictionHard", {MEMORY: "bad"}, {MEMORY: "1Gi"}, False),
        ("evictionSoft", {}, None, True),
        ("evictionSoftGracePeriod", {MEMORY: "90s"}, {MEMORY: "1m30s"}, True),
        ("evictionMaxPodGracePeriod", 0, None, True),
        ("enforceNodeAllocatable", ["pods", "kube-reserved"], ["kube-reserved", "pods"], True),
        ("reservedMemory", [{"numaNode": 0, "limits": {"memory": "1Gi"}}], [{"limits": {"memory": "1024Mi"}}], True),
    ],
)
def test_equal_values_are_no_difference(field, a, b, same):
    assert fields.differences({field: a}, {field: b}) == ([] if same else [field])


def test_every_option_survives_a_trip_through_its_flag():
    wanted = settings_from_options(
        dict.fromkeys(("hard", "soft", "minimum_reclaim"), "memory.available<1Gi,pid.available<5%")
        | dict.fromkeys(("max_pod_grace_period", "pressure_transition_period", "soft_grace_period"), 30)
        | dict.fromkeys(("kube_reserved", "system_reserved"), "cpu=1,pid=100")
        | dict.fromkeys(("kube_reserved_cgroup", "system_reserved_cgroup"), "/a.slice")
        | dict.fromkeys(("image_gc_high_threshold", "image_gc_low_threshold"), 70)
        | {"kernel_memcg_notification": False, "enforce_node_allocatable": "pods,kube-reserved"}
        | {"reserved_memory": "0:memory=1Gi,hugepages-1Gi=2Gi;1:memory=1Gi"}
    )

    assert len(wanted) == len(fields.OPTIONS)
    assert parse_flags([fields.render_flag(*item) for item in wanted.items()]).values == wanted


WORDS = st.sampled_from(
    [MEMORY, NODEFS, "memory", "cpu", "limits", "numaNode", "1Gi", "5%", "nan%", "9e99", "1m", "Static"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
NAMES = st.sampled_from([*fields.FIELDS, "memorySwap", "featureGates", "qosReserved", "imageMaximumGCAge", "kind"])
DOCUMENTS = st.dictionaries(NAMES | NAMES.map(str.upper), JUNK, max_size=2)
ARGUMENTS = st.lists(st.sampled_from(list(fields.FLAGS)) | WORDS | st.text(max_size=4), max_size=2)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(DOCUMENTS, DOCUMENTS, ARGUMENTS, st.sampled_from(["1.30", "1.34"]))
def test_any_input_gets_a_verdict_whose_settings_are_well_typed(config, dropin, flags, version):
    verdict = judge(config, dropin, flags, version)

    assert [name for name, value in verdict.settings.items() if schema.type_problem(name, value)] == []
    assert bool(verdict.allocatable) == verdict.starts
