"""Reading users' files, and editing them without touching other bytes."""

import json

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.plugin_utils._yaml import reader
from ansible_collections.headroom.eviction.plugins.plugin_utils._yaml.editor import rewrite, set_keys
from ansible_collections.headroom.eviction.plugins.plugin_utils._yaml.reader import load_document
from ansible_collections.headroom.eviction.plugins.plugin_utils._yaml.syntax import unread_parts
from hypothesis import given, settings
from hypothesis import strategies as st

FILE = """\
# für die Kollegen 🙂
kind: KubeletConfiguration
evictionHard:
    # why
    memory.available: "100Mi"  # small
    nodefs.available: 10%

# next section
clusterDNS:
- 10.0.0.10
maxPods: 110 # many
"""
DATA = yaml.safe_load(FILE)
LONG = "x" * 500_000
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))


@pytest.mark.parametrize(
    "data",
    [
        FILE.replace("\n", "\r\n"),
        FILE.encode("utf-8-sig"),
        FILE.encode("utf-16"),
        f"{FILE}---\n",
        f"---\n{FILE}...\n---\nother: [\n",
        json.dumps(DATA, indent="\t"),
        json.dumps(DATA).encode("utf-8-sig"),
    ],
)
def test_forms_of_a_file_read_the_same(data):
    assert load_document(data, "file") == DATA


def test_scalars_read_the_same_without_libyaml(monkeypatch):
    text = "a: [1e3, 1:30, y, 010, '1', !!str 2, ~, 2024-01-01]"
    expected = {"a": [1000, "1:30", True, 8, "1", "2", None, "2024-01-01"]}
    assert load_document(text, "file") == expected

    monkeypatch.setattr(reader, "LOADER", yaml.SafeLoader)
    assert load_document(text, "file") == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("#" * (2**20 + 1), "1 MiB"),
        ("a: " + "[" * 500_000, "levels deep"),
        ('{"a":' + "[" * 500_000, "levels deep"),
        (LAUGHS, "aliases"),
        (f"a: &a {LONG}\nb: [{'*a,' * 90_000}]", "aliases"),
        (f"a: &a\n  ? {LONG}\n  : 1\nb: [{'*a,' * 30_000}]", "aliases"),
        (f"a: &a {LONG}\nb: [{'{*a : 1},' * 20_000}]", "aliases"),
        (f"a: &a {{k: {LONG}}}\nb: [{'{<<: *a},' * 20_000}]", "aliases"),
        ("a: &a [*a]", "alias"),
        ("", "empty"),
        ("- a", "mapping"),
        ("a: 1\nb: [\n", "line 3"),
        ("a: \x01", "control character"),
        ("a: {{ name }}", "template"),
        ("a:\n\tb: 1\n", "line 2 is indented with a tab"),
        ("a:\u00a01", "no-break space"),
        ('{"a": NaN}', "NaN is not"),
        ("{a: 1}", "read as JSON"),
        (b"a: \xe9", "UTF-8"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_files_are_refused_by_name(data, cause):
    with pytest.raises(EvictionError, match=f"^/etc/file .*{cause}"):
        load_document(data, "/etc/file")


def test_a_number_beyond_any_float_is_text_as_in_go():
    assert load_document("a: " + "9" * 400, "file") == {"a": "9" * 400}


def test_a_value_that_ansible_loaded_has_the_same_limits():
    with pytest.raises(reader.DocumentTooLarge):
        reader.plain_document({"a": [LONG] * 1000}, "config")


def test_a_caller_may_accept_an_empty_or_larger_file():
    assert load_document("# nothing\n", "file", empty_ok=True) == {}
    assert load_document(f"a: {LONG * 3}", "file", max_bytes=2**21) == {"a": LONG * 3}


def test_a_syntax_error_does_not_quote_the_file():
    with pytest.raises(EvictionError) as refusal:
        load_document("token: hunter2: x\n", "file")
    assert "hunter2" not in refusal.value.message


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"maxPods": 110, "absent": None}, "", ""),
        ({"maxPods": 50}, "110", "50"),
        ({"maxPods": None}, "maxPods: 110 # many\n", ""),
        ({"evictionHard": {"memory.available": "1Gi", "nodefs.available": "10%"}}, "100Mi", "1Gi"),
        (
            {"evictionHard": {"memory.available": "100Mi", "pid.available": "9"}},
            "nodefs.available: 10%",
            'pid.available: "9"',
        ),
        ({"clusterDNS": ["a", "no"]}, "- 10.0.0.10", '- a\n- "no"'),
        ({"clusterDNS": []}, "\n- 10.0.0.10", " []"),
        ({"kubeReserved": {"cpu": "1"}}, "many\n", 'many\nkubeReserved:\n  cpu: "1"\n'),
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_only_the_changed_text_changes(changes, old, new, windows):
    def saved(text):
        return "\ufeff" + text.replace("\n", "\r\n") if windows else text

    assert set_keys(saved(FILE), changes) == saved(FILE.replace(old, new))


def test_json_stays_json_in_its_own_layout():
    text = '{\n\t"a": 1,\n\t"b": {"x": "1"},\n\t"c": 3\n}'

    assert (
        set_keys(text, {"a": None, "b": {"x": "2"}, "d": ["z"]}) == '{\n\t"b": {"x": "2"},\n\t"c": 3,\n\t"d": ["z"]\n}'
    )


@pytest.mark.parametrize("text", ["a: &x {k: 1}\nb: *x\n", "b: &x {k: 1}\na: *x\n", "a: {k: 1}\na: {k: 3}\n"])
def test_an_edit_that_would_reach_further_is_refused(text):
    with pytest.raises(EvictionError) as refusal:
        set_keys(text, {"a": {"k": 2}})
    assert refusal.value.code == "cannot_edit"


KEYS = st.sampled_from(["a", "b.c", "d-e"])
SCALARS = (
    st.integers(0, 99) | st.booleans() | st.sampled_from(["5%", "1", "1e3", "on", "a: b", "x\ny", "é #", "", "0x_"])
)
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(KEYS, SCALARS)
WRITERS = [json.dumps, yaml.safe_dump, lambda data: yaml.safe_dump(data, default_flow_style=None).rstrip()]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, st.none() | VALUES), st.sampled_from(WRITERS))
def test_any_edit_gives_the_wanted_data(before, changes, write):
    text = write({**before, "other": {"kept": [1]}})
    wanted = {key: value for key, value in {**load_document(text, "file"), **changes}.items() if value is not None}

    assert load_document(set_keys(text, changes), "file") == wanted


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: ['x', 'y']  # c\n", "a: ['w', 'x', 'y', 'z']  # c\n"),
        ('a:\n  - "x"  # c\n  # d\n  - "y"\n---\n', 'a:\n  - "w"\n  - "x"  # c\n  # d\n  - "y"\n  - "z"\n---\n'),
        ("a:\n- --v=2 # c\n- --x", "a:\n- --v=*,-b # c\n- --x\n- --y"),
        ("a:  # c\nb: 1\n", "a:  # c\n  k:\n  - x\nb: 1\n"),
        ("a: &s [x]\nb:\n  c: *s\n", "a: &s [x]\nb:\n  c: *s\n  d: 1\n"),
        ("a:\n# c\n- name: x\n", "a:\n# c\n- name: x\n  args:\n    k: 1\n- name: z\n  args:\n    l:\n    - 2\n"),
    ],
)
def test_an_edit_follows_the_style_around_it_and_its_reverse_gives_the_bytes_back(before, after):
    assert rewrite(before, load_document(after, "file"), "file") == after
    if load_document(before, "file")["a"] is not None:
        assert rewrite(after, load_document(before, "file"), "file") == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:\n- k: 1\n  # c\n  name: x\n", "a:\n  # c\n- name: x\n"),
        ("a:\n  # c\n  k: 1\nb: 2\n", "  # c\nb: 2\n"),
        ("a: [\n  x,  # c\n  z,\n]\n", "a: [\n  x,  # c\n]\n"),
    ],
)
def test_comments_outlive_what_is_deleted_around_them(before, after):
    assert rewrite(before, load_document(after, "file"), "file") == after


def test_a_list_item_that_is_an_alias_is_not_written_out():
    with pytest.raises(EvictionError, match=r"p\.1\.args\.k") as refusal:
        rewrite(
            "p:\n- {name: a, args: &s {k: 1}}\n- {name: b, args: *s}\n",
            {"p": [{"name": "a", "args": {"k": 1}}, {"name": "b", "args": {"k": 2}}]},
            "file",
        )
    assert refusal.value.code == "cannot_edit"


TREES = st.recursive(
    SCALARS | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.just("name"), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(TREES, TREES, st.sampled_from(WRITERS))
def test_any_tree_can_become_any_other(before, after, write):
    text = write({"tree": before, "other": [1]})
    assert load_document(rewrite(text, {"tree": after, "other": [1]}, "file"), "file") == {"tree": after, "other": [1]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FILE + "# end\n\n---  # nothing follows\r\n...\n", []),
        (json.dumps(DATA, indent=1) + "\n", []),
        (FILE + "---\nmaxPods: 1\n", ["documents"]),
        ("a:\n- b: 1\n  c: 2\n  b: 3\n", ["b on line 2"]),
    ],
)
def test_what_a_reader_passes_over_is_named(text, words):
    assert [word in part for word, part in zip(words, unread_parts(text), strict=True)] == [True] * len(words)
