"""Findings with their severity, gathered so that one fault on 500 nodes is said once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict

#: From the gravest. Any other comes after these.
SEVERITIES = ("error", "unjudged", "warning")


class Rated(TypedDict):
    severity: str
    code: str
    message: str


class Message(TypedDict):
    message: str
    nodes: list[str]


class Group(TypedDict):
    """The findings with one code. `nodes` names what they are about, and is empty for the cluster as a whole."""

    severity: str
    code: str
    nodes: list[str]
    messages: list[Message]


def group_findings(found: Iterable[tuple[str, Rated]]) -> list[Group]:
    """Gather pairs of a name and a finding by code and then by message, the gravest and most widespread first."""
    by_code: dict[tuple[str, str], dict[str, set[str]]] = {}
    for name, finding in found:
        names = by_code.setdefault((finding["severity"], finding["code"]), {}).setdefault(finding["message"], set())
        names.update([name] if name else [])
    groups: list[Group] = [
        {
            "severity": severity,
            "code": code,
            "nodes": sorted(set().union(*messages.values())),
            "messages": [
                {"message": message, "nodes": sorted(names)}
                for message, names in sorted(messages.items(), key=lambda item: -len(item[1]))
            ],
        }
        for (severity, code), messages in by_code.items()
    ]
    rank = {severity: number for number, severity in enumerate(SEVERITIES)}
    return sorted(groups, key=lambda group: (rank.get(group["severity"], len(rank)), -len(group["nodes"])))
