"""A pool's file in the report directory: whether a person has changed it, and what a later run takes over from it."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from pathlib import Path

from .._policy.document import read_policy
from .._policy.model.document import VARIABLE, Policy
from .._values.errors import EvictionError
from .._yaml.reader import load_document

_CHECKSUM = "# A later run replaces this file only while it is unchanged: "
#: Settings that a recommendation states only to correct a node's own, which it cannot see once it is applied.
_CORRECTIONS = ("enforceNodeAllocatable", "kernelMemcgNotification")


def with_checksum(text: str, name: str) -> str:
    """The name counts too, so a file that someone has moved over an edited one stays theirs."""
    digest = hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()
    return f"{text}{_CHECKSUM}{digest[:16]}\n"


def is_edited(path: Path) -> bool:
    """Whether there is a file that is not just as a run wrote it."""
    text = _read(path)
    return text is not None and text != with_checksum(text.rpartition(_CHECKSUM)[0], path.name)


def free_path(path: Path) -> Path:
    """The path itself, or else the first beside it that holds nobody's edits. Ansible loads no file named *.new."""
    while is_edited(path):
        path = path.with_name(f"{path.name}.new")
    return path


def with_file(policy: Policy, path: Path) -> Policy:
    """Add the file to a host's policy. A person's edits come first, and an earlier run's text only fills a void."""
    try:
        found = read_policy(load_document(_read(path) or "", str(path), empty_ok=True).get(VARIABLE))
    except EvictionError:  # Such as one with templates, which only Ansible can read. It counts as edited, and stays.
        return policy
    if not is_edited(path):
        corrections = {name: value for name, value in found.kubelet.items() if name in _CORRECTIONS}
        return policy if policy.parts else replace(found, kubelet=corrections, formulas={})
    ours, theirs = policy.as_dict(), found.as_dict()
    return read_policy({**ours, **theirs, "kubelet": {**ours.get("kubelet", {}), **theirs.get("kubelet", {})}})


def _read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise EvictionError("report_not_written", f"{path} cannot be read: {error.strerror}.") from error
