"""A document's files and its artifact, without secrets, and the writing of those files on the controller."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .._values.errors import EvictionError
from .._values.masking import mask
from .._values.timestamps import stamp
from .junit import render_junit
from .markdown import render_markdown
from .model.document import Document, File, Form
from .page import render_page

FORMAT = 1


def render_json(document: Document) -> str:
    return json.dumps({"format": FORMAT, **document.data}, indent=1) + "\n"


def render_artifact(document: Document) -> dict[str, Any]:
    """What set_stats returns. AWX drops data that is per host, and aggregation adds up booleans."""
    return {"data": {f"eviction_{document.name}": document.summary}, "per_host": False, "aggregate": False}


_FORMS: dict[Form, tuple[str, Callable[[Document], str]]] = {
    "json": ("json", render_json),
    "junit": ("xml", render_junit),
    "markdown": ("md", render_markdown),
    "html": ("html", render_page),
}


def render_files(document: Document) -> dict[str, File]:
    """Each form's file under the form's name, and each further file under its own."""
    document = document._replace(generated=document.generated or now())
    files = {
        str(form): File(f"{document.name}.{_FORMS[form][0]}", _FORMS[form][1](document)) for form in document.forms
    }
    files |= {file.name: file for file in document.files}
    return {key: file._replace(text=mask(file.text)) for key, file in files.items()}


def now() -> str:
    return stamp(time.time())


def write_files(files: Mapping[str, File], directory: str | Path) -> dict[str, str]:
    """Return the paths. All files are complete on disk before any replaces an earlier one, in one step."""
    folder = Path(os.path.abspath(os.path.expanduser(directory)))
    drafts = {key: folder / f".{file.name}.{os.getpid()}" for key, file in files.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for key, draft in drafts.items():
                draft.write_text(files[key].text, encoding="utf-8")
            for key, draft in drafts.items():
                draft.replace(folder / files[key].name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise EvictionError("report_not_written", f"The report cannot be written to {folder}: {error}.") from error
    return {key: str(folder / file.name) for key, file in files.items()}
