"""Opens the report of an earlier run, to compare with."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from .._values import lenient
from .._values.errors import EvictionError
from .model.changes import Snapshot, snapshot
from .model.report import FORMAT

T = TypeVar("T")


def read_earlier(value: object, option: str, name: str) -> Snapshot | None:
    return open_report(value, option, name, lambda report: snapshot(report) if report.get("kind") == "audit" else None)


def open_report(value: object, option: str, name: str, read: Callable[[Mapping[str, Any]], T | None]) -> T | None:
    """Read a JSON report, or the one of this name in a directory. None if the option is blank.

    `read` returns None for a report of another kind.
    """
    if lenient.is_blank(value):
        return None
    path = Path(os.path.abspath(os.path.expanduser(lenient.text(value, option))))
    if os.path.isdir(path):
        path /= f"{name}.json"

    def unreadable(problem: str) -> EvictionError:
        remedy = f"Name the {name}.json of an earlier run on the controller, or leave {option} out."
        return EvictionError("report_unreadable", f"{option}: {path} {problem}. {remedy}")

    try:
        report = json.loads(path.read_bytes())
    except OSError as error:
        raise unreadable(f"cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise unreadable(f"is not JSON, or is cut short: {error}") from None
    if not isinstance(report, dict) or not isinstance(report.get("format"), int):
        raise unreadable("is not a report of this collection")
    if report["format"] > FORMAT:
        raise EvictionError("newer_format", f"{option}: {path} was written by a newer release; upgrade the collection.")
    try:
        found = read(report)
    except (LookupError, TypeError, AttributeError, ValueError, EvictionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else "a part of it has the wrong type or value"
        raise unreadable(f"is damaged: {problem}") from None
    if found is None:
        raise unreadable("is a report of another kind")
    return found
