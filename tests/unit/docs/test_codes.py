"""The index of codes has every code that the source gives, and no other."""

import re
from collections import Counter

import pytest
import yaml
from support import given_codes
from support.given_codes import ROOT

TOPICS = sorted(ROOT.glob("docs/codes/*.yml"))
INDEX = ROOT / "docs/reference/codes.md"


def written():
    """From the text, since YAML would hide a code that one file has twice."""
    return [code for path in TOPICS for code in re.findall(r"(?m)^(\w+):", path.read_text())]


def test_every_code_that_the_source_gives_has_an_entry():
    entries = set(written())
    assert {code: files for code, files in given_codes.given().items() if code not in entries} == {}


def test_every_entry_is_of_a_code_that_the_source_gives():
    assert set(written()) - set(given_codes.given()) == set()


def test_no_code_has_two_entries():
    assert [code for code, times in Counter(written()).items() if times > 1] == []


def test_the_index_lists_the_entries():
    assert re.findall(r"(?m)^## `(\w+)`$", INDEX.read_text()) == sorted(written()), "Run: make reference"


@pytest.mark.parametrize("path", TOPICS, ids=lambda path: path.stem)
def test_a_topic_is_a_page_and_its_entries_are_a_meaning_and_a_remedy_in_sentences(path):
    assert (ROOT / f"docs/{path.stem}.md").exists()
    for code, entry in yaml.safe_load(path.read_text()).items():
        assert list(entry) == ["meaning", "remedy"], code
        assert all(re.fullmatch(r"\S+( \S+)+\.", text) for text in entry.values()), code
