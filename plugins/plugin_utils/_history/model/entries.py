"""The history as data: what the module returns, what the JSON file holds and what the other forms are drawn from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypedDict

from ..._values.timestamps import stamp
from .advice import Advice
from .records import Column, Evidence, Termination

_LONGEST_EVIDENCE = 600


class Statement(TypedDict):
    """One piece of evidence."""

    source: str
    text: str
    time: str
    component: str | None


class Eviction(TypedDict):
    """A termination of any cause. The name is that of its list, which has been released."""

    time: str
    namespace: str | None
    pod: str | None
    uid: str | None
    owner: str | None
    node: str | None
    container: str | None
    stopped: Literal["pod", "container"]
    column: Column
    cause: str
    by: str | None
    drill: bool
    resource: str | None
    signal: str | None
    usage: int | None
    request: int | None
    limit: int | None
    role: str | None
    culprit: str | None
    evidence: list[Statement]
    advice: str


class Group(TypedDict):
    name: str
    count: int
    causes: dict[str, int]
    first: str
    last: str


class Reach(TypedDict):
    """`since` is None for a source that gave nothing, and `gap` for one that covers the whole period."""

    source: str
    node: str | None
    since: str | None
    gap: str | None


class Summary(TypedDict):
    """`total` and what follows it leave out the ordinary terminations."""

    since: str
    until: str
    stopped: int
    columns: dict[str, int]
    total: int
    causes: dict[str, int]
    drills: int
    workloads: int
    nodes: int
    #: Terminations that may belong to the chosen nodes or namespaces, but of which nothing says where they were.
    unplaced: int
    unread_lines: int
    #: The first few of the nodes that events or pods name, and that the cluster no longer has.
    gone_nodes: list[str]


class Answer(TypedDict):
    """What became of a pod or a workload that was asked about. `cause` is that of the termination that it tells of."""

    asked: str
    name: str | None
    state: Literal["running", "pending", "stopped", "no_trace"]
    cause: str | None
    by: str | None
    message: str
    evidence: list[Statement]
    advice: str


class History(TypedDict):
    summary: Summary
    answers: list[Answer]
    advice: list[Advice]
    workloads: list[Group]
    nodes: list[Group]
    sources: list[Reach]
    evictions: list[Eviction]
    ordinary: list[Eviction]


def statements(evidence: Iterable[Evidence]) -> list[Statement]:
    return [
        Statement(source=source, text=text.strip()[:_LONGEST_EVIDENCE], time=stamp(time), component=component)
        for time, source, text, component in evidence
    ]


def entry_of(termination: Termination, advice: str) -> Eviction:
    return {
        "time": stamp(termination.time),
        "namespace": termination.namespace,
        "pod": termination.pod,
        "uid": termination.uid,
        "owner": termination.owner,
        "node": termination.node,
        "container": termination.container,
        "stopped": "container" if termination.of_container else "pod",
        "column": termination.column,
        "cause": termination.cause,
        "by": termination.by,
        "drill": termination.is_drill,
        "resource": termination.resource,
        "signal": termination.signal,
        "usage": termination.usage,
        "request": termination.request,
        "limit": termination.limit,
        "role": termination.role,
        "culprit": termination.culprit,
        "evidence": statements(termination.evidence),
        "advice": advice,
    }
