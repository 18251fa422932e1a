"""Writes the files of the reports that are no Document yet."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from .._document.files import write_files
from .._document.model.document import File


def write_all(name: str, contents: Mapping[str, tuple[str, str]], directory: Path) -> dict[str, str]:
    return write_files({form: File(f"{name}.{suffix}", text) for form, (suffix, text) in contents.items()}, directory)
