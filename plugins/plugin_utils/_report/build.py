"""Makes a report: reads what is missing, judges each node, and compares with an earlier report."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._document.files import now
from .._k8s.task import Task
from .._kubelet.model.wanted import Wanted
from .._values import lenient
from .._values.errors import EvictionError, Finding, unexpected
from .._values.masking import mask
from .._yaml.reader import load_document
from .gather import Gathered, gather
from .model.audit import NodeEntry, Subject, node_entry
from .model.changes import Snapshot
from .model.report import Report, Scope, build_report, compared

DEFAULT_SECONDS = 300
#: The share of the time that is kept for judging and writing, and the most seconds.
_RESERVE_SHARE, _RESERVE_SECONDS = 0.25, 30


@dataclass(frozen=True)
class ReportOptions:
    name: str
    fail_on: str = "unreadable"
    koordlet_namespace: str | None = None
    #: Accepted warnings about the cluster as a whole. Each subject has its own.
    accept: Collection[str] = ()
    seconds: float = DEFAULT_SECONDS
    earlier: Snapshot | None = None


def make_report(
    task: Task, options: ReportOptions, subjects: Sequence[Subject], drills: Sequence[Mapping[str, Any]] | None = None
) -> Report:
    """Return the report, without secrets. A node that was drilled is in it even if it is no subject."""
    reading = task.limit(options.seconds - min(options.seconds * _RESERVE_SHARE, _RESERVE_SECONDS))
    drilled = {
        drill["node"]: Subject(drill["node"], accept=options.accept) for drill in drills or () if drill.get("node")
    }
    chosen = list((drilled | {subject.name: subject for subject in subjects}).values())
    found = gather(task, chosen, options.koordlet_namespace, reading)
    scope = Scope(
        cluster=task.used.as_dict() if task.used else None,
        cluster_nodes=list(found.nodes) if found.listed else None,
        findings=found.findings,
        accept=options.accept,
    )
    entries = [_entry(subject, found) for subject in chosen]
    report: Report = mask(build_report(options.name, now(), entries, drills, scope, options.fail_on))
    if options.earlier:
        # The earlier report was masked too, but perhaps without knowing all of this run's secrets.
        report = mask(compared(report, options.earlier))
    return report


def read_policy(policy: object, name: str) -> Wanted:
    """Return the settings of a policy, which from a survey is YAML or JSON text."""
    if isinstance(policy, str) and policy.strip():
        policy = load_document(policy, name, unique_keys=True)
    return Wanted.of_policy(policy, name)


def read_timeout(value: object, option: str) -> float:
    """Return the seconds that a report may take."""
    seconds = lenient.seconds(value, option)
    if seconds < 1:
        raise lenient.invalid(option, value, "must be a second or more")
    return seconds


def _entry(subject: Subject, found: Gathered) -> NodeEntry:
    facts, node = found.facts[subject.name], found.nodes.get(subject.name)
    try:
        return node_entry(subject, facts, node, found.koordlet.get(subject.name))
    except Exception as error:  # Whatever one node has said, the others are reported.
        cause = error if isinstance(error, EvictionError) else unexpected(error)
        finding = Finding("node_unreadable", f"What the node reports cannot be judged: {cause.message}")
        return node_entry(replace(subject, findings=[*subject.findings, finding]), {})
