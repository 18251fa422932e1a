"""The report as one HTML page that needs no other file and no network."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path

import jinja2

from .._kubelet.model import signals
from .._kubelet.model.drift import shown
from .._values.listing import count, some
from .._values.quantity import approximate_bytes
from . import words
from .model.changes import flat_policy
from .model.report import Report

_ASSETS = Path(__file__).parent


def render_page(report: Report) -> str:
    """Return the page. Everything is escaped, and its policy lets only its own script run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, count=count, some=some, shown=shown, flat_policy=flat_policy)
    environment.globals.update(describe=signals.describe_amount, amount=_amount, share=_share)
    script = (_ASSETS / "page.js").read_text()
    page = environment.get_template("page.html.j2").render(
        report=report,
        style=(_ASSETS / "page.css").read_text(),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return words.printable(page) + "\n"


def _share(part: float, whole: float) -> str:
    """Return a CSS percentage, kept within the bar."""
    return f"{min(max(100 * part / whole, 0), 100) if whole else 0:.1f}%"


def _amount(resource: str, units: int) -> str:
    return f"{units}m" if resource == "cpu" else approximate_bytes(units)
