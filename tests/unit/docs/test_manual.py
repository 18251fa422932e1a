"""Every link to the manual leads somewhere, and every page can be reached."""

import re

import pytest
from support import manual
from support.manual import ROOT

PAGES = [*manual.PAGES, ROOT / "CHANGELOG.md"]


def links(page):
    """The file and the anchor of each link within the repository."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def leads_somewhere(target, anchor):
    return target.exists() and (not anchor or anchor in manual.anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_to_a_file_and_a_heading(page):
    assert [link for link in set(links(page)) if not leads_somewhere(*link)] == []


def test_so_do_the_pages_that_messages_and_options_name():
    sources = (path for folder in ("plugins", "roles", "playbooks", "awx") for path in (ROOT / folder).rglob("*.*"))
    texts = (path.read_text() for path in sources if path.suffix in (".py", ".yml", ".yaml", ".j2"))
    named = {found for text in texts for found in re.findall(r"\b(docs/[\w/-]+\.md)(?:#([\w-]+))?", text)}
    assert named
    assert [(path, anchor) for path, anchor in named if not leads_somewhere(ROOT / path, anchor)] == []


def test_a_missing_heading_is_noticed():
    page = ROOT / "docs/drills.md"
    assert [leads_somewhere(page, anchor) for anchor in ("a-separate-image-disk", "image-disk")] == [True, False]


def test_every_page_can_be_reached_from_the_readme():
    reached, waiting = set(), [ROOT / "README.md"]
    while waiting:
        new = {target for target, _anchor in links(waiting.pop()) if target.suffix == ".md"} - reached
        reached |= new
        waiting += new
    assert set(ROOT.glob("docs/**/*.md")) - reached == set()
