"""Options are read as people type them, and refused before the cluster is touched."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills import manifests, marks, settings
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.hogs import Hog
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError


def test_survey_strings():
    typed = {"expect": "Survives", "timeout": "1m 30s", "max_memory": "512 MiB", "max_pids": "400", "namespace": " "}
    read = settings.read(typed, {})
    assert (read.expect, read.timeout, read.namespace) == ("survives", 90, None)
    assert (read.caps["memory"], read.caps["pids"]) == (512 * 2**20, 400)


@pytest.mark.parametrize(
    ("option", "variable", "image"),
    [("", "", "busybox:1.37.0"), ("", "lab/probe", "lab/probe"), ("mirror/busybox", "lab/probe", "mirror/busybox")],
)
def test_image(option, variable, image):
    assert settings.read({"image": option}, {"LAB_PROBE_IMAGE": variable}).image == image


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("expect", "maybe"),
        ("timeout", "0"),
        ("timeout", "2h"),
        ("start_timeout", "0"),
        ("rate", "20"),
        ("rate", "1Gi/min"),
        ("toleration_seconds", "1.5"),
        ("max_memory", "500m"),
        ("max_memory", "1Ti"),
        ("max_disk", "1Mi"),
        ("max_pids", "1; reboot"),
        ("namespace", "../nodes"),
    ],
)
def test_bad_values_are_named(option, value):
    with pytest.raises(EvictionError, match=f"^{option}: ") as caught:
        settings.read({option: value}, {})
    assert caught.value.code == "invalid_value"


@pytest.mark.parametrize(("resource", "cap"), [("memory", 200 * 2**20 + 5), ("pids", 1001), ("inodes", 5000)])
def test_a_hog_is_never_told_more_than_its_cap(resource, cap):
    hog = Hog(resource, cap)
    assert cap * 0.99 < hog.units(10 * cap) * hog.unit <= cap


def test_a_surge_may_fill_a_large_node():
    read = settings.read({"kind": "Surge", "rate": "50 MiB/s", "max_memory": "1Ti"}, {})
    assert (read.rate, read.caps["memory"]) == (50 * 2**20, 2**40)


@pytest.mark.parametrize(("unrequested", "cpu"), [(8000, 400), (900, 150), (200, 50), (-100, 50)])
def test_idle_probes_get_cpu_to_start_with_but_leave_half_of_what_is_free(unrequested, cpu):
    probes = [manifests.Probe("hog", Hog("memory", 2**30)), manifests.Probe("control")]
    assert manifests.idle_cpu([*probes, manifests.Probe("pair", storage_limits=(1, 1))], unrequested) == cpu


def test_unmarking_spares_other_taints_and_other_drills():
    theirs = [{"key": "team", "effect": "NoExecute"}, {"key": marks.DRILL, "value": "b", "effect": "NoSchedule"}]
    claim = {marks.DRILL: '{"version": 1, "drill": "b", "expires": 1}'}
    ours = {"key": marks.DRILL, "value": "a", "effect": "NoExecute"}
    node = {"metadata": {"annotations": dict(claim)}, "spec": {"taints": [ours, *theirs]}}
    marks.unmark(node, "a")
    assert node == {"metadata": {"annotations": claim}, "spec": {"taints": theirs}}
    marks.unmark(node)
    assert node == {"metadata": {"annotations": {}}, "spec": {"taints": theirs[:1]}}
