"""Values as people type them give the clean result; ambiguous ones say what to write."""

import re
from fractions import Fraction

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import signals
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.fields import OPTIONS
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.options import (
    options_of_policy,
    settings_from_options,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._values import lenient
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.duration import format_duration, parse_duration
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import format_bytes, parse_quantity
from hypothesis import given, settings
from hypothesis import strategies as st

MEMORY = "memory.available"
NUMA = [{"numaNode": 0, "limits": {"memory": "1536Mi"}}]
seeded = settings(derandomize=True, deadline=None, database=None)


def read(option, value):
    return settings_from_options({option: value})[OPTIONS[option].name]


@pytest.mark.parametrize(
    ("canonical", "forms"),
    [
        ("500Mi", ["500Mi", "500 Mi", "500MiB", "500mi", "500 mib", " 500MI ", "<500Mi", "500\u00a0Mi", "500.0Mi"]),
        ("500M", ["500M", "500MB", "500 mb"]),
        ("1.5Gi", ["1.5Gi", "1,5 GiB"]),
        ("1000", [1000, "1000", 1000.0, "1e3"]),
        ("5%", ["5%", "5 %", "05%", "5.0%"]),
        ("2.5%", ["2,5%", "2.5 %"]),
        ("0%", ["0%", "0 %", "0.0%"]),
    ],
)
def test_thresholds(canonical, forms):
    assert [read("hard", {MEMORY: form}) for form in forms] == [{MEMORY: canonical}] * len(forms)


@pytest.mark.parametrize(
    "form",
    [
        {"Memory.Available": "500Mi", "NODEFS.INODESFREE": "2,5%"},
        {"memory": {"available": "500Mi"}, "nodefs": {"inodesFree": "2.5%"}},
        "memory.available<500Mi,nodefs.inodesFree<2,5%",
        "--eviction-hard=memory.available<500Mi,nodefs.inodesFree<2.5%",
        '--eviction-hard="memory.available<500Mi,nodefs.inodesFree<2.5%"',
        "memory.available<500Mi nodefs.inodesFree<2.5%",
        "memory.available = 500 Mi; nodefs.inodesfree = 2.5 %,",
        '\ufeff# survey\r\nmemory.available: "500Mi"  # why\r\nnodefs.inodesFree: 2.5%\r\n',
        "- memory.available<500Mi\n- nodefs.inodesFree<2.5%",
        '{"memory.available": "500Mi", "nodefs.inodesFree": "2.5%"}',
        "{'memory.available': '500Mi', 'nodefs.inodesFree': '2.5%'}",
        '["memory.available<500Mi", "nodefs.inodesFree<2.5%"]',
        ["memory.available<500Mi", {"nodefs.inodesFree": "2.5%"}],
        "memory.available<500Mi,nodefs.inodesFree<2.5%,MEMORY.available<512000Ki",
    ],
)
def test_maps(form):
    assert read("hard", form) == {MEMORY: "500Mi", "nodefs.inodesFree": "2.5%"}


@pytest.mark.parametrize(
    ("option", "form", "canonical"),
    [
        ("soft_grace_period", {MEMORY: 90}, {MEMORY: "90s"}),
        ("soft_grace_period", "memory.available=1m 30s", {MEMORY: "1m30s"}),
        ("minimum_reclaim", {MEMORY: "0%"}, {MEMORY: "0"}),
        ("max_pod_grace_period", "2 min", 120),
        ("max_pod_grace_period", "-1", -1),
        ("max_pod_grace_period", 0, 0),
        ("pressure_transition_period", "1,5 minutes", "1m30s"),
        ("pressure_transition_period", "1.042s", "1.042s"),
        ("kernel_memcg_notification", "No", False),
        ("enforce_node_allocatable", "Pods, system_reserved pods", ["pods", "system-reserved"]),
        ("enforce_node_allocatable", '["pods"]', ["pods"]),
        ("enforce_node_allocatable", [], ["none"]),
        ("kube_reserved", {"CPU": 0.5, "ephemeral_storage": "1 GB"}, {"cpu": "0.5", "ephemeral-storage": "1G"}),
        ("system_reserved", "cpu=500 m,pid=1000", {"cpu": "500m", "pid": "1000"}),
        ("kube_reserved_cgroup", "kubelet.slice/", "/kubelet.slice"),
        ("image_gc_high_threshold", "80 %", 80),
        ("reserved_memory", [{"numaNode": "0", "limits": {"memory": "1.5Gi"}}], NUMA),
        ("reserved_memory", "0:memory=1536 MiB", NUMA),
        ("reserved_memory", '{"0": "1.5Gi"}', NUMA),
        ("reserved_memory", [], []),
    ],
)
def test_other_options(option, form, canonical):
    assert read(option, form) == canonical


def test_blank_survey_answers_set_nothing():
    assert settings_from_options({**dict.fromkeys(OPTIONS, " "), "soft": {}, "hard": None, "state": "present"}) == {}


def test_one_grace_period_serves_every_soft_signal():
    wanted = settings_from_options({"soft": "memory.available<1Gi,pid.available<9%", "soft_grace_period": "90"})

    assert wanted["evictionSoftGracePeriod"] == {MEMORY: "90s", "pid.available": "90s"}


@pytest.mark.parametrize(
    ("option", "form", "hint"),
    [
        ("hard", {MEMORY: "500m"}, "500Mi"),
        ("hard", {MEMORY: 0}, "0%"),
        ("hard", {MEMORY: None}, "0%"),
        ("hard", {MEMORY: 0.1}, "percent sign"),
        ("hard", {MEMORY: "1,000Mi"}, "ambiguous"),
        ("hard", {MEMORY: "101%"}, "100%"),
        ("hard", {MEMORY: "-1Gi"}, "negative"),
        ("hard", {MEMORY: "5 gigs"}, "unknown unit"),
        ("hard", {MEMORY: True}, "single"),
        ("hard", {"memory.free": "1Gi"}, "did you mean memory.available"),
        ("hard", "memory.available>1Gi", "not a pair"),
        ("hard", "memory.available<1Gi,Memory.Available<2Gi", "twice"),
        ("hard", '{"memory.available": "1Gi", "memory.available": "2Gi"}', "twice"),
        ("hard", 5, "mapping"),
        ("soft_grace_period", 90, "names no signal"),
        ("max_pod_grace_period", "1.5s", "whole"),
        ("pressure_transition_period", 0, "default of 5m"),
        ("kube_reserved", {"memory": "5%"}, "percentage"),
        ("kube_reserved", {"cpu": "500Mi"}, "500m"),
        ("enforce_node_allocatable", "pod", "did you mean pods"),
        ("kube_reserved_cgroup", "/a b", "cgroup path"),
        ("kube_reserved_cgroup", "/../etc", "cgroup path"),
        ("reserved_memory", "1Gi", "numaNode"),
        ("reserved_memory", "0:memory=1Gi;0:memory=2Gi", "twice"),
        ("reserved_memory", "0:$(reboot)=1Gi", "hugepages-"),
    ],
)
def test_refusals_name_the_option_and_the_remedy(option, form, hint):
    with pytest.raises(EvictionError, match=f"^{option}.*{re.escape(hint)}") as refusal:
        read(option, form)
    assert refusal.value.code == "invalid_value"


@pytest.mark.parametrize(
    "policy",
    [
        {"hard": {MEMORY: "1Gi"}},
        '{"hard": {"memory.available": "1Gi"}}',
        "hard: memory.available<1Gi",
    ],
)
def test_a_policy_is_a_mapping_of_options(policy):
    assert settings_from_options(options_of_policy(policy, "policy")) == {"evictionHard": {MEMORY: "1Gi"}}


def test_a_misspelt_option_in_a_policy_is_refused():
    with pytest.raises(EvictionError, match="eviction_hard_control_plane"):
        options_of_policy({"eviction_hard_control_plane": {MEMORY: "700Mi"}}, "policy")


@seeded
@given(st.integers(0, 2**62))
def test_bytes_and_durations_round_trip(number):
    assert parse_quantity(format_bytes(number)) == number
    assert parse_duration(format_duration(Fraction(number, 10**9))) * 10**9 == number


@seeded
@given(st.sampled_from(list(OPTIONS)), st.text("0159.,%<=: -eMiGsm{}[]\n", max_size=8), st.booleans())
def test_any_text_is_refused_or_becomes_a_form_that_reads_the_same_again(option, text, as_entry):
    try:
        first = settings_from_options({option: {MEMORY: text} if as_entry else text})
    except EvictionError as error:
        refusal = error.message
        first = {}
    else:
        refusal = option
    assert refusal.startswith(option)
    assert [read(option, value) for value in first.values()] == list(first.values())


def test_typed_lists_and_sizes():
    assert lenient.string_list(" a, b\r\n- c\n", "nodes") == ["a", "b", "c"]
    assert lenient.byte_count("0.1 KiB", "size") == 103
    assert lenient.seconds("2h 30min", "timeout") == 9000


def test_percentages_round_as_in_the_kubelet():
    assert signals.threshold_amount("10%", 100 * 2**30) == 10737418400
    assert [signals.threshold_amount(off, 100) for off in (None, "0%", "100%", "100.0%")] == [0, 0, 0, 100]


def test_signals_come_from_the_summary_and_missing_ones_are_left_out():
    node = {
        "memory": {"availableBytes": 3, "workingSetBytes": 5},
        "systemContainers": [{"name": "pods", "memory": {"workingSetBytes": 1}}],
        "fs": {"availableBytes": 0, "capacityBytes": 9},
        "rlimit": {"maxpid": 100, "curproc": 40},
    }

    assert {signal: (seen.available, seen.capacity) for signal, seen in signals.observe({"node": node}).items()} == {
        MEMORY: (3, 8),
        "nodefs.available": (0, 9),
        "pid.available": (60, 100),
    }
