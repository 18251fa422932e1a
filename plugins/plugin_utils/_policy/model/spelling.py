"""Telling a misspelt variable of ours from a variable of someone else's.

An inventory is shared with other roles, so an unknown name is no error in itself. It is one when it lies within a slip
of the hand of ours. What was given for this very run, with -e or in a survey, is held to a wider rule.
"""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable

#: The variables of kubespray that lie within a slip of ours.
KUBESPRAY = frozenset({"drain_pod_selector"})

_SHARED_PREFIXES = ("kubelet_", "drain_", "audit_log_", "audit_policy_", "audit_webhook_")

#: From this length on, a name may be two slips away.
_LONG = 14


def find_typo(name: str, ours: Collection[str]) -> str | None:
    """The variable of ours that a name misses by its letter case or by a letter or two."""
    if name in ours or name.startswith("_"):
        return None
    written = name.lower().replace("-", "_")
    near = [(_distance(written, each), each) for each in ours if abs(len(each) - len(written)) <= 2]
    return min(((slips, each) for slips, each in near if slips <= 1 + (len(each) >= _LONG)), default=(0, None))[1]


def rewording_of(name: str, ours: Collection[str], roles: Collection[str]) -> str | None:
    """The variable of ours that a name misses by a word, as drain_hosts and audit_compare do."""
    prefix, _separator, rest = name.lower().partition("_")
    if name in ours or prefix not in roles:
        return None
    guesses = (f"{prefix}_{rest.removeprefix('eviction_')}", f"eviction_{rest}", f"{name.lower()}_to")
    return next((guess for guess in guesses if guess in ours), None)


def is_stray(name: str, ours: Collection[str], roles: Collection[str]) -> bool:
    """Whether a name is unknown, yet starts as those of these roles do. kubespray has many of the shared kinds."""
    prefix, separator, _rest = name.lower().partition("_")
    return bool(separator) and name not in ours and prefix in roles and not name.startswith(_SHARED_PREFIXES)


def nearest(names: Iterable[str], ours: Collection[str]) -> tuple[str, str] | None:
    """Of the names that are not ours, the one most like one of ours, and that one."""

    def likeness(name: str, each: str) -> float:
        # kubespray's eviction_hard is our kubelet_hard.
        bare = name.lower().replace("kubelet_eviction_", "kubelet_").replace("eviction_", "kubelet_")
        return difflib.SequenceMatcher(None, bare.replace("node_taints", "taints_list"), each).ratio()

    ranked = [(likeness(name, each), name, each) for name in names for each in ours]
    score, name, each = max(ranked, default=(0.0, "", ""))
    return (name, each) if score >= 0.7 else None


def _distance(one: str, other: str) -> int:
    """The fewest letters to add, drop, replace or swap with their neighbour."""
    if len(set(one) ^ set(other)) > 4:  # more than two slips can bring about; spares the table for most pairs
        return 3
    rows = [list(range(len(other) + 1))]
    for i, letter in enumerate(one, 1):
        row = [i]
        for j, against in enumerate(other, 1):
            best = min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != against))
            if i > 1 and j > 1 and letter == other[j - 2] and one[i - 2] == against:
                best = min(best, rows[-2][j - 2] + 1)
            row.append(best)
        rows.append(row)
    return rows[-1][-1]
