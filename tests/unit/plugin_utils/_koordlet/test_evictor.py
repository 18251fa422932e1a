"""Reading and editing koordlet's command line."""

import copy

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.ownership import ANNOTATION, Ledger
from ansible_collections.headroom.eviction.plugins.plugin_utils._koordlet.model.evictor import (
    GATES,
    EvictorOptions,
    Koordlet,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._values import releases
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.container_flags import words_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from hypothesis import given, settings
from hypothesis import strategies as st

API = "--only-evict-by-api=true"


def daemonset(command="/koordlet", args="", tag="v1.8.0", **extra):
    lists = {key: words.split() for key, words in (("command", command), ("args", args)) if words}
    return {
        "metadata": {"name": "koordlet"},
        "containers": [{"name": "koordlet", "image": f"r:5000/k:{tag}", **lists, **extra}],
    }


def apply(item, **params):
    koordlet = Koordlet(item, "the DaemonSet", params.get("version"))
    koordlet.apply(EvictorOptions.parse(params), Ledger(item))
    return koordlet


def line(item):
    return tuple(" ".join(item["containers"][0].get(key, ())) for key in ("command", "args"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (("/koordlet", "-v=4"), ("/koordlet", f"-v=4 {API}")),
        (("/koordlet", ""), ("/koordlet", API)),
        (("", ""), ("", API)),
        (("/koordlet -v 4", ""), (f"/koordlet -v 4 {API}", "")),
        (("/koordlet -only-evict-by-api=false", "-v=4"), ("/koordlet -only-evict-by-api=true", "-v=4")),
        (("/koordlet", "-only-evict-by-api"), ("/koordlet", "-only-evict-by-api")),
        (("/koordlet", "-only-evict-by-api=1"), ("/koordlet", "-only-evict-by-api=1")),
        # Go reads this as the switch, then an operand.
        (("/koordlet", "--only-evict-by-api false"), ("/koordlet", "--only-evict-by-api false")),
        (("/koordlet", f"{API} -only-evict-by-api=f"), ("/koordlet", f"{API} -only-evict-by-api=true")),
        (("/koordlet", f"-v=4 stray {API}"), ("/koordlet", f"-v=4 {API} stray {API}")),
        (("/tini -- /koordlet", "-v=4"), ("/tini -- /koordlet", f"-v=4 {API}")),
        (("/koordlet -v", "4"), ("/koordlet -v", f"4 {API}")),
    ],
)
def test_api_mode_changes_one_word_where_go_will_read_it(before, after):
    item = daemonset(*before)
    assert apply(item, mode="api").mode == "api"
    assert line(item) == after


@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ("-feature-gates=A=true,B=false", "memoryevict=yes", "-feature-gates=A=true,B=false,MemoryEvict=true"),
        ("--feature-gates BECPUEvict=true,A=true", {"BECPUEvict": False}, "--feature-gates BECPUEvict=false,A=true"),
        (
            "-feature-gates=CPUEvict=t -feature-gates=A=t",
            "CPUEvict=0",
            "-feature-gates=CPUEvict=false -feature-gates=A=t",
        ),
        ("-feature-gates=AllAlpha=true", "CPUEvict=true", "-feature-gates=AllAlpha=true"),
        ("-feature-gates=AllAlpha=true", "CPUEvict=false", "-feature-gates=AllAlpha=true,CPUEvict=false"),
        ("-feature-gates=", "CPUEvict=true", "-feature-gates=CPUEvict=true"),
        ("-v=4", "CPUEvict=false", "-v=4"),
    ],
)
def test_gates_are_merged(before, wanted, after):
    item = daemonset(args=before)
    apply(item, feature_gates=wanted)
    assert line(item)[1] == after


@pytest.mark.parametrize(
    ("item", "params", "code"),
    [
        (daemonset(tag="v1.4.1"), {"mode": "api"}, "unsupported_version"),
        (daemonset(tag="v1.7.0@sha256:1"), {"feature_gates": "CPUAllocatableEvict=true"}, "unsupported_version"),
        (daemonset(tag="latest"), {"mode": "api", "version": "1.4"}, "unsupported_version"),
        (daemonset(), {"mode": "both"}, "invalid_value"),
        (daemonset(), {"feature_gates": "BEMemEvict=true"}, "invalid_value"),
        (daemonset(), {"feature_gates": "CPUEvict=true,cpuevict=false"}, "invalid_value"),
        (daemonset(), {"cpu_evict_interval": "1.5s"}, "invalid_value"),
        (daemonset("/bin/sh -ec", "/koordlet"), {"mode": "api"}, "unreadable_command"),
        (daemonset(args="-feature-gates=$(GATES)"), {"feature_gates": "CPUEvict=true"}, "unreadable_command"),
        (daemonset(args="-only-evict-by-api=yes"), {"mode": "api"}, "unreadable_command"),
    ],
)
def test_refusals(item, params, code):
    before = line(item)
    with pytest.raises(EvictionError) as refusal:
        apply(item, **params)
    assert (refusal.value.code, line(item)) == (code, before)


def test_what_an_old_release_does_anyway_is_no_change():
    item = daemonset(args="-v=4", tag="v1.4.1")
    koordlet = apply(item, mode="kill", feature_gates={"MemoryEvict": False})
    assert item == daemonset(args="-v=4", tag="v1.4.1")
    assert list(koordlet.settings()["feature_gates"]) == ["BEMemoryEvict", "BECPUEvict"]


def test_exclusive_restores_only_what_is_no_longer_listed():
    item = daemonset(args="-cpu-evict-interval-seconds 7")
    apply(item, mode="api", cpu_evict_interval="1m")
    apply(item, mode="api", exclusive=True)
    assert line(item)[1] == f"-cpu-evict-interval-seconds 7 {API}"


def test_absent_leaves_a_flag_that_someone_else_changed_since():
    item = daemonset()
    apply(item, cpu_evict_interval=5)
    item["containers"][0]["args"] = ["--cpu-evict-interval-seconds=9"]
    apply(item, state="absent")
    assert item == daemonset(args="--cpu-evict-interval-seconds=9")


def test_absent_after_a_repair_restores_the_original_and_not_the_edit_that_was_repaired():
    item = daemonset()
    apply(item, cpu_evict_interval=5)
    item["containers"][0]["args"] = ["--cpu-evict-interval-seconds=9"]
    apply(item, cpu_evict_interval=5)
    apply(item, state="absent")
    assert item == daemonset()


@pytest.mark.parametrize("record", ["", "[]", '{"format": 2, "settings": {}}', '{"format": 1, "settings": {"a": 1}}'])
def test_a_record_that_cannot_be_read_is_refused(record):
    with pytest.raises(EvictionError) as refusal:
        Ledger({"metadata": {"name": "x", "annotations": {ANNOTATION: record}}})
    assert refusal.value.code == "unreadable_record"


@pytest.mark.parametrize(
    ("image", "release"),
    [
        ("k:v1.8.0", (1, 8, 0)),
        ("r:5000/k", None),
        ("k@sha256:1.2", None),
        ("k:v20230507-v0.27.0", (0, 27, 0)),
        ("k:1.6.1-rc.1", (1, 6, 1)),
    ],
)
def test_the_release_in_a_tag(image, release):
    assert releases.release_of(image) == release


def test_warnings_are_reported():
    item = daemonset(args="-feature-gates=BEMemoryEvict=true -memory-evict-interval-seconds -1", tag="v1.7.0")
    assert [each.code for each in Koordlet(item, "").findings()] == ["evictor_idle", "sibling_gate_runs"]


FLAGS = [
    "-v 4",
    "-logtostderr",
    "-only-evict-by-api=false",
    API,
    "-feature-gates=A=true,CPUEvict=true",
    "--feature-gates AllAlpha=true",
    "-cpu-evict-interval-seconds 3",
]
REQUESTS = st.fixed_dictionaries(
    {},
    optional={
        "mode": st.sampled_from(["api", "kill"]),
        "feature_gates": st.dictionaries(st.sampled_from(list(GATES)), st.booleans()),
        "cpu_evict_interval": st.integers(0, 3),
    },
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(FLAGS), unique=True), st.integers(0, 7), st.lists(REQUESTS, min_size=1, max_size=3))
def test_any_edits_take_effect_are_idempotent_and_can_be_undone(flags, seam, requests):
    item = daemonset(" ".join(["/koordlet", *flags[:seam]]), " ".join(flags[seam:]))
    original = copy.deepcopy(item)
    for params in requests:
        expected = Koordlet(item, "").settings()
        expected |= {**params, "feature_gates": expected["feature_gates"] | params.get("feature_gates", {})}
        assert apply(item, **params).settings() == expected
        once = copy.deepcopy(item)
        apply(item, **params)
        assert item == once
    apply(item, state="absent")
    assert words_of(item["containers"][0]) == words_of(original["containers"][0])
    assert item["metadata"] == original["metadata"]
