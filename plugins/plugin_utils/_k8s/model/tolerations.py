"""What the taint eviction controller does with a pod, given its tolerations and its node's taints."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .taints import NO_EXECUTE, NO_SCHEDULE

NOW = "now"
LATER = "later"
NEVER = "never"

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Fate:
    """When a pod goes, and the taint and toleration that decide it. No toleration means that none matched."""

    when: str
    seconds: int | None = None
    taint: Fields | None = None
    toleration: Fields | None = None


def tolerates(toleration: Fields, taint: Fields) -> bool:
    """Tell whether a toleration matches a taint. An empty key or effect matches any."""
    if any(toleration.get(name) and toleration[name] != taint.get(name) for name in ("key", "effect")):
        return False
    operator = toleration.get("operator") or "Equal"
    own, other = toleration.get("value") or "", taint.get("value") or ""
    if operator in ("Gt", "Lt"):
        # The API server admits these only where their feature gate is on.
        if not (_is_int64(own) and _is_int64(other)):
            return False
        return int(other) > int(own) if operator == "Gt" else int(other) < int(own)
    return operator == "Exists" or (operator == "Equal" and own == other)


def fate(tolerations: Sequence[Fields] | None, taints: Iterable[Fields]) -> Fate:
    """Decide a pod's fate. Each NoExecute taint takes the first toleration that matches, not the best."""
    decided = Fate(NEVER)
    for taint in taints:
        if taint.get("effect") != NO_EXECUTE:
            continue
        used = next((toleration for toleration in tolerations or () if tolerates(toleration, taint)), None)
        if used is None:
            return Fate(NOW, 0, taint)
        if used.get("tolerationSeconds") is None:
            if decided.taint is None:
                decided = Fate(NEVER, None, taint, used)
            continue
        seconds = max(0, used["tolerationSeconds"])
        if decided.seconds is None or seconds < decided.seconds:
            decided = Fate(LATER if seconds else NOW, seconds, taint, used)
    return decided


def schedulable(tolerations: Sequence[Fields] | None, taints: Iterable[Fields]) -> bool:
    """Tell whether the taints let the scheduler put a pod on their node."""
    return all(
        any(tolerates(toleration, taint) for toleration in tolerations or ())
        for taint in taints
        if taint.get("effect") in (NO_SCHEDULE, NO_EXECUTE)
    )


def _is_int64(text: str) -> bool:
    return re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text) is not None and -(2**63) <= int(text) < 2**63
