"""A document as one HTML page that needs no other file and no network."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path

import jinja2

from .._values.collection import VERSION
from .model.document import Document, Row, Table, printable, text_of

_ASSETS = Path(__file__).parent


def render_page(document: Document) -> str:
    """Everything is escaped, and the page's policy lets only its own script run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(kind=lambda part: type(part).__name__, percent=_percent, searched=_searched)
    script, style = ((_ASSETS / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    sections = document.sections_for("html")
    tables = (block.rows for section in sections for block in section.blocks if isinstance(block, Table))
    page = environment.get_template("page.html.j2").render(
        document=document,
        sections=sections,
        anchors={row.anchor for rows in tables for row in rows},
        version=VERSION,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return printable(page) + "\n"


def _percent(share: float) -> str:
    return f"{100 * min(max(share, 0), 1):.1f}%"


def _searched(row: Row) -> str:
    return " ".join([*map(text_of, row.cells), *row.keywords]).lower()
