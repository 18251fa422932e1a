"""Write a report's files on the controller."""

from __future__ import annotations

import json
import os
from pathlib import Path

from .._values.errors import EvictionError
from .junit import render_junit
from .model.report import Report
from .page import render_page


def write_files(report: Report, directory: Path) -> dict[str, str]:
    """Write NAME.json, NAME.xml and NAME.html, and return their paths by format.

    All three are complete on disk before any replaces an earlier report.
    """
    contents = {
        "json": ("json", json.dumps(report, indent=1) + "\n"),
        "junit": ("xml", render_junit(report)),
        "html": ("html", render_page(report)),
    }
    paths = {form: directory / f"{report['name']}.{suffix}" for form, (suffix, _text) in contents.items()}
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
