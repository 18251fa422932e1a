"""The manual keeps up with the code."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_links_between_pages_lead_somewhere_and_the_readme_has_them_all():
    linked = {
        page: {(page.parent / link).resolve() for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())}
        for page in PAGES
    }
    assert [target for targets in linked.values() for target in targets if not target.exists()] == []
    assert set(PAGES[1:]) - linked[PAGES[0]] == set()
