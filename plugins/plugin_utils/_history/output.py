"""The files of role explain: the history as JSON, and as one HTML page that needs no other file and no network."""

from __future__ import annotations

import json
from pathlib import Path

import jinja2

from .._k8s.access import Cluster
from .._report.files import write_all
from .._report.words import printable
from .model import words
from .model.history import History
from .model.timeline import COLUMNS, timeline_of

FORMAT = 1
_HERE = Path(__file__).parent


def write_files(history: History, cluster: Cluster, directory: Path) -> dict[str, str]:
    """Write explain.json and explain.html, and return their paths by format."""
    report = {"format": FORMAT, "kind": "history", "cluster": cluster.as_dict(), **history}
    contents = {
        "json": ("json", json.dumps(report, indent=1) + "\n"),
        "html": ("html", render_page(history, str(cluster))),
    }
    return write_all("explain", contents, directory)


def render_page(history: History, cluster: str) -> str:
    """Return the page, in the style of the other reports. Everything is escaped, and its policy lets no script run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("page.html.j2").render(
        history=history,
        cluster=cluster,
        words=words,
        columns=COLUMNS,
        timeline=timeline_of(history["evictions"]) if history["evictions"] else None,
        style=(_HERE.parent / "_report/page.css").read_text() + (_HERE / "page.css").read_text(),
    )
    return printable(page) + "\n"
