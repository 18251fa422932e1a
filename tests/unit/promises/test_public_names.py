"""A playbook written against a release keeps working: names may be added, but none is removed or retyped.

An option that took anything may get a type or choices, if it still takes its default and empty text, which the manual
gives as a form of every option. `tests/unit/docs/test_examples.py` holds the other forms that the manual shows.

Each file in `names/` lists what one release offered, and is never edited.
"""

import json
import re
from functools import partial
from pathlib import Path

import pytest
from support import given_codes, public_names

RELEASES = sorted(Path(__file__).with_name("names").glob("*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return {"version": request.param.stem, **json.loads(request.param.read_text())}


@pytest.fixture(scope="module")
def written():
    return given_codes.collection().written_keys() | {"_value"}


def upgrade_steps(changelog, release):
    """The names that the changelog gives under "Before you upgrade", in the releases after this one."""
    later = changelog.partition(f"\n## {release}\n")[0]
    return set(re.findall(r"`(\w+)", "".join(re.findall(r"(?ms)^### Before you upgrade$(.*?)(?=^##|\Z)", later))))


def breaks(then, now, has_upgrade_step=False, takes=lambda value: False):
    """The ways in which an option no longer takes what it took, or silently means something else when omitted."""
    if now is None:
        return ["is gone"]
    default = then.get("default")
    is_same = now.get("default") in (default, str(default) if type(default) is int else default)  # 90 is "90" as text
    found = [] if has_upgrade_step or is_same else ["has another default"]
    shown = ("", then.get("default", ""))
    if now["type"] != "raw" and not (then["type"] == "raw" and all(map(takes, shown))):
        found += [f"has another {key}" for key in ("type", "elements") if then.get(key) != now.get(key)]
    if now.get("required") and not then.get("required"):
        found.append("is now required")
    if "choices" in now and not (
        set(then["choices"]) <= set(now["choices"]) if "choices" in then else all(map(takes, shown))
    ):
        found.append("has lost choices")
    if not set(then.get("aliases", ())) <= set(now.get("aliases", ())):
        found.append("has lost an alias")
    return found


@pytest.mark.parametrize(
    "now",
    [
        None,
        {"type": "int", "default": "a"},
        {"type": "str"},
        {"type": "str", "default": "a", "required": True},
        {"type": "str", "default": "a", "choices": ["a"]},
    ],
)
def test_the_comparison_notices_a_break(now):
    assert breaks({"type": "str", "default": "a", "choices": ["a", "b"]}, now)


@pytest.mark.parametrize("refused", ["", 5])
def test_an_option_that_took_anything_gets_a_type_or_choices_only_if_they_refuse_no_known_form(refused):
    then, now = {"type": "raw", "default": 5}, {"type": "int", "default": 5, "choices": [5]}
    assert breaks(then, now, takes=lambda value: True) == []
    assert breaks(then, now, takes=lambda value: value != refused) == ["has another type", "has lost choices"]


def test_the_forms_are_put_to_the_real_argument_specs():
    assert public_names.takes("module node_taint: max_evictions", "")
    assert not public_names.takes("module node_taint: state", "")
    assert not public_names.takes("role taints/main: taints_wait", "")


def test_only_an_upgrade_step_of_a_later_release_excuses_a_default_and_nothing_else():
    changelog = "\n## 3\n### New\n`a`\n### Before you upgrade\n`b: 1`\n\n## 2\n### Before you upgrade\n`c`\n\n## 1\n"
    assert [upgrade_steps(changelog, release) for release in "123"] == [{"b", "c"}, {"b"}, set()]
    assert breaks({"type": "str", "default": "a"}, {"type": "int"}, has_upgrade_step=True) == ["has another type"]


def test_options_and_role_variables_take_what_they_took(released):
    now = public_names.options()
    steps = upgrade_steps((public_names.ROOT / "CHANGELOG.md").read_text(), released["version"])
    found = {
        name: breaks(then, now.get(name), name.split()[-1] in steps, partial(public_names.takes, name))
        for name, then in released["options"].items()
    }
    assert {name: ways for name, ways in found.items() if ways} == {}


def test_return_values_keep_their_names_and_types(released):
    now = public_names.return_values()
    assert {name: now.get(name) for name in released["return_values"]} == released["return_values"]


def test_the_source_still_writes_them(released, written):
    """The test above reads the documentation, which could outlive what it describes."""
    assert {name for name in released["return_values"] if re.split(r"[ .]", name)[-1] not in written} == set()


def test_a_key_that_is_only_mentioned_is_not_written():
    text = 'RETURN = "a"  # a\nx = {"b": y["a"], **dict(c=y.get("a"))}\nx["d"] = ["a"]'
    assert given_codes.Source({"a.py": text}).written_keys() == {"b", "c", "d"}


def test_codes_are_still_given(released):
    assert set(released["codes"]) - set(given_codes.given()) == set()


def test_playbooks_and_make_targets_are_still_there(released):
    assert set(released["playbooks"]) <= set(public_names.playbooks())
    assert set(released["make_targets"]) <= set(public_names.make_targets((public_names.ROOT / "Makefile").read_text()))


def test_a_make_target_that_is_only_mentioned_is_gone():
    assert public_names.make_targets(".PHONY: a b c\na b: c\n\techo c:\nd:=1\n") == ["a", "b"]
