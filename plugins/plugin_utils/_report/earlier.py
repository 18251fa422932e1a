"""Opens the report of an earlier audit, to compare with."""

from __future__ import annotations

import json
import os
from pathlib import Path

from .._values import lenient
from .._values.errors import EvictionError
from .model.changes import Snapshot, snapshot
from .model.report import FORMAT


def read_earlier(value: object, option: str, name: str) -> Snapshot | None:
    """Read a JSON report, or the one of this name in a directory. None if the option is blank."""
    if lenient.is_blank(value):
        return None
    path = Path(os.path.abspath(os.path.expanduser(lenient.text(value, option))))
    if os.path.isdir(path):
        path /= f"{name}.json"

    def unreadable(problem: str) -> EvictionError:
        remedy = f"Name the {name}.json of an earlier audit on the controller, or leave {option} out."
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
    if report.get("kind") != "audit":
        raise unreadable("is a report of another kind than an audit")
    try:
        return snapshot(report)
    except (LookupError, TypeError, AttributeError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else "a part of it has the wrong type"
        raise unreadable(f"is damaged: {problem}") from None
