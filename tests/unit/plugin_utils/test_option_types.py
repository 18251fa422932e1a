"""An option with a real type still takes a value as people type it, and Ansible's own conversions do it no harm."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._action import validated
from ansible_collections.headroom.eviction.plugins.plugin_utils._option_types import Option
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support import public_names

MODULES = sorted(path.stem for path in public_names.ROOT.glob("plugins/modules/[!_]*.py"))


def read(module, option, value):
    return validated({option: value}, {option: public_names.action(module).argument_spec[option]})[option]


@pytest.mark.parametrize(
    ("module", "option", "typed", "value"),
    [
        ("node_taint", "nodes", "a\n b, c\n", ["a", "b", "c"]),
        ("node_taint", "nodes", '["a", "b"]', ["a", "b"]),
        ("node_taint", "label_selectors", "zone in (a,b)\npool=web", ["zone in (a,b),pool=web"]),
        ("node_taint", "label_selectors", {"pool": "web"}, ["pool=web"]),
        ("node_taint", "allow", "PDB, max-evictions", ["pdb", "max_evictions"]),
        ("node_taint", "max_evictions", " 010 ", 10),
        ("node_taint", "max_evictions", 0, 0),
        ("node_taint", "timeout", 1e-5, "0.00001"),
        ("pod_evict", "grace_period", 0, "0"),
        ("eviction_check", "kind", " Storage-Limit", "storage_limit"),
        ("eviction_forecast_info", "signal", "Memory.Available", "memory.available"),
        ("eviction_forecast_info", "kubelet", {}, {}),
        ("taint_eviction_controller", "enabled", "Off", False),
        ("koordlet_threshold", "settings", {"enable": None}, {"enable": None}),
        ("koordlet_evictor", "feature_gates", "BEMemoryEvict: true", {"BEMemoryEvict": "true"}),
        ("kubelet_eviction", "hard", "memory.available<500 MiB", {"memory.available": "500Mi"}),
        ("kubelet_eviction", "minimum_reclaim", "nodefs.available=2,5%", {"nodefs.available": "2.5%"}),
        ("kubelet_eviction", "max_pod_grace_period", "1m 30s", 90),
        ("kubelet_eviction", "image_gc_high_threshold", "85 %", 85),
        ("kubelet_eviction", "enforce_node_allocatable", "pods system_reserved", ["pods", "system-reserved"]),
        ("kubelet_eviction", "enforce_node_allocatable", [], ["none"]),
        ("kubelet_eviction", "enforce_node_allocatable", '""', None),
        ("kubelet_eviction", "reserved_memory", "0:memory=1Gi", [{"numaNode": 0, "limits": {"memory": "1Gi"}}]),
    ],
)
def test_a_typed_form_gets_its_one_meaning_and_keeps_it_when_it_is_read_again(module, option, typed, value):
    assert read(module, option, typed) == value
    assert read(module, option, value) == value


@pytest.mark.parametrize(
    ("module", "option", "typed"),
    [
        ("node_taint", "max_evictions", True),
        ("node_taint", "max_evictions", 1.5),
        ("node_taint", "timeout", False),
        ("node_taint", "timeout", [90]),
        ("node_taint", "nodes", [{"name": "a"}]),
        ("node_taint", "label_selectors", ["pool=web", ""]),
        ("node_taint", "allow", "force"),
        ("koordlet_evictor", "mode", "evict"),
        ("taint_eviction_controller", "enabled", "maybe"),
    ],
)
def test_what_ansible_would_bend_into_shape_is_refused_by_name(module, option, typed):
    with pytest.raises(EvictionError, match=rf"^{option}: ") as refusal:
        read(module, option, typed)
    assert refusal.value.code == "invalid_value"


@pytest.mark.parametrize("blank", [None, "", " \n"])
def test_a_blank_answer_is_the_same_as_none(blank):
    specs = (public_names.action(module).argument_spec for module in MODULES)
    typed = [(name, each) for spec in specs for name, each in spec.items() if isinstance(each, Option)]
    optional = [{name: each} for name, each in typed if not each.get("required")]
    assert len(optional) > 50
    assert [spec for spec in optional if validated(dict.fromkeys(spec, blank), spec) != validated({}, spec)] == []
