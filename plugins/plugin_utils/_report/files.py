"""Write a report's files on the controller."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path

from .._values.errors import EvictionError
from .junit import render_junit
from .model.report import Report
from .page import render_page


def write_files(report: Report, directory: Path) -> dict[str, str]:
    """Write NAME.json, NAME.xml and NAME.html, and return their paths by format."""
    contents = {
        "json": ("json", json.dumps(report, indent=1) + "\n"),
        "junit": ("xml", render_junit(report)),
        "html": ("html", render_page(report)),
    }
    return write_all(report["name"], contents, directory)


def write_all(name: str, contents: Mapping[str, tuple[str, str]], directory: Path) -> dict[str, str]:
    """Write each format's suffix and text. All are complete on disk before any replaces an earlier report."""
    paths = {form: directory / f"{name}.{suffix}" for form, (suffix, _text) in contents.items()}
    drafts = {form: path.with_name(f".{path.name}.{os.getpid()}") for form, path in paths.items()}
    try:
        directory.mkdir(parents=True, exist_ok=True)
        try:
            for form, (_suffix, text) in contents.items():
                drafts[form].write_text(text, encoding="utf-8")
            for form, draft in drafts.items():
                draft.replace(paths[form])
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise EvictionError("report_not_written", f"The report cannot be written to {directory}: {error}.") from error
    return {form: str(path) for form, path in paths.items()}
