"""Taking our edit out of a file that others have edited too, without a YAML library."""

import json

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.module_utils._node import outline
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.writers import EDITORS
from hypothesis import given, settings
from hypothesis import strategies as st

ORIGINAL = """\
kind: KubeletConfiguration
clusterDNS:
- 10.96.0.10
# Disks fill up.
evictionHard:
  nodefs.available: '12%'  # agreed
  memory.available: 1Gi
enforceNodeAllocatable:
- pods
maxPods: 9
"""
OURS = [
    {"evictionMaxPodGracePeriod": 30},
    {"evictionHard": {"nodefs.available": "5%", "memory.available": "1Gi", "pid.available": "100"}},
    {"evictionHard": {"memory.available": "1Gi"}},
    {"evictionHard": None, "enforceNodeAllocatable": ["none"]},
    {"kubeReserved": {"cpu": "1", "memory": "1Gi"}, "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}]},
]
THEIRS = [
    lambda text: text + "# reviewed\n",
    lambda text: "---\n# first\n" + text.removeprefix("---\n"),
    lambda text: text + "featureGates:\n  Some: true\n",
    lambda text: text.replace("maxPods: 9", "maxPods: 10  # more"),
    lambda text: text.replace("- 10.96.0.10\n", "- 10.96.0.10\n- 10.96.0.11\n"),
    lambda text: text.replace("kind: KubeletConfiguration\n", "kind: KubeletConfiguration\n\nnote: |\n  a: b # c\n"),
]
SAVED_AS = [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.removesuffix("\n")]


def take_back(before, after, now, **implied):
    merged = outline.take_back(before.encode(), after.encode(), now.encode(), implied)
    return merged if merged is None else merged.decode()


def edited(text, **fields):
    return EDITORS["config_file"].write(text, fields, "config.yaml")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(OURS), st.lists(st.sampled_from(THEIRS), unique=True), st.sampled_from(SAVED_AS))
def test_what_remains_is_the_original_with_their_edits_to_the_byte(ours, theirs, save):
    after = now = edited(ORIGINAL, **ours)
    wanted = ORIGINAL
    for edit in theirs:
        now, wanted = edit(now), edit(wanted)
    merged = take_back(ORIGINAL, after, save(now))
    if ours.get("evictionHard", {}) is None:  # A key that we removed comes back above the comment that stood over it.
        assert sorted(merged.splitlines()) == sorted(save(wanted).splitlines())
        assert yaml.safe_load(merged) == yaml.safe_load(wanted)
    else:
        assert merged == save(wanted)
    assert take_back(ORIGINAL, after, merged) == merged


def test_a_file_that_was_sorted_and_indented_anew():
    after = edited(ORIGINAL, **OURS[0], **OURS[1])
    merged = take_back(ORIGINAL, after, yaml.safe_dump(yaml.safe_load(after), indent=4))
    assert yaml.safe_load(merged) == yaml.safe_load(ORIGINAL)


def test_a_value_that_they_changed_is_theirs_and_their_comment_on_ours_stays():
    after = edited(ORIGINAL, maxPods=20, evictionMaxPodGracePeriod=30, imageGCHighThresholdPercent=90)
    now = after.replace("20", "20 # a").replace("30", "30  # b").replace("Percent: 90", "Percent: 95")
    assert (
        take_back(ORIGINAL, after, now) == ORIGINAL.replace("9\n", "9 # a\n") + "# b\nimageGCHighThresholdPercent: 95\n"
    )


def test_their_key_in_a_mapping_of_ours_keeps_the_defaults_beside_it():
    before, defaults = "maxPods: 9\n", {"memory.available": "100Mi", "nodefs.available": "10%"}
    after = edited(before, evictionHard={**defaults, "memory.available": "1Gi", "pid.available": "9"})
    merged = take_back(before, after, after + "  imagefs.available: 3%\n", evictionHard=defaults)
    assert yaml.safe_load(merged)["evictionHard"] == {**defaults, "imagefs.available": "3%"}


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_stays_json(indent):
    def text(**more):
        return json.dumps({"kind": "K", "evictionHard": {"a": "1", **more}}, indent=indent) + "\n"

    after = edited(text(), evictionHard={"a": "2", "b": "3"}, maxPods=5)
    assert take_back(text(), after, edited(after, evictionHard={"a": "2", "b": "3", "c": "4"})) == text(c="4")


def test_a_file_of_flags():
    before = "--v=2\n--eviction-hard 'nodefs.available<8%'\n--a=b\n"
    ours = {"evictionHard": {"memory.available": "1Gi"}, "evictionMaxPodGracePeriod": 5}
    after = EDITORS["arguments_file"].write(before, ours, "kubelet")
    assert take_back(before, after, after + "  --max-pods=9\n") == before + "  --max-pods=9\n"


@pytest.mark.parametrize(
    ("before", "after", "now"),
    [
        ("a: {b: 1}\n", "a: {b: 2}\n", "a: {b: 2, c: 3}\n"),
        ("a:\n  b: 1\n", "a:\n  b: 2\n", "a: {b: 2}\n"),
        ("--hard=a<1\n", "--hard=a<2\n", "--hard=a<2,b<3\n"),
        ("--a=1\n--a=2\n", "--a=3\n", "--a=3\n--b\n"),
        ("a: 1\n", "a: 2\n", '{"a": 2}'),
        ('{"a": 1}', '{"a": 2}', '{"a": 2,'),
        ("a: 1\n", "a: 2\n", "stray\na: 2\n"),
    ],
)
def test_edits_that_cannot_be_told_apart_are_left_to_the_controller(before, after, now):
    assert take_back(before, after, now) is None
