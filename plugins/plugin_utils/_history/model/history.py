"""The history as data: what the module returns, what the JSON file holds and what the other forms are drawn from."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import TypedDict

from ....module_utils._node.log_records import NodeLogs
from . import journals
from .advice import Advice, Topic, advise, topics_of, workload_of
from .blame import assign_roles, settle_oom_kills
from .events import KEPT_SECONDS, Events
from .merge import merge
from .nodes import NodeNow, signal_of
from .pods import Pods
from .records import Ending, Scope

_LONGEST_EVIDENCE = 600
_POD_GAP = "A deleted pod leaves no status, and a container shows only its last OOM kill."


class Evidence(TypedDict):
    source: str
    text: str


class Eviction(TypedDict):
    time: str
    namespace: str | None
    pod: str | None
    uid: str | None
    owner: str | None
    node: str | None
    container: str | None
    cause: str
    resource: str | None
    signal: str | None
    usage: int | None
    request: int | None
    limit: int | None
    role: str | None
    culprit: str | None
    evidence: list[Evidence]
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
    since: str
    until: str
    total: int
    causes: dict[str, int]
    workloads: int
    nodes: int
    #: Endings that may belong to the chosen nodes or namespaces, but of which nothing says where they were.
    unplaced: int


class History(TypedDict):
    summary: Summary
    advice: list[Advice]
    workloads: list[Group]
    nodes: list[Group]
    sources: list[Reach]
    evictions: list[Eviction]


@dataclass
class Told:
    """All that the sources gave. `logs` is by node."""

    pods: Pods
    events: Events
    logs: Mapping[str, NodeLogs]
    has_node_events: bool = True


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def history_of(told: Told, scope: Scope, look_at: Callable[[list[str]], Mapping[str, NodeNow]]) -> History:
    """`look_at` gets the nodes that were short of something, the worst first, and returns those that it can read."""
    parts = [each for node, logs in told.logs.items() for each in journals.endings_in(node, logs)]
    everywhere = merge([*told.pods.endings, *told.events.endings, *parts], told.pods, told.events)
    events_since = min(told.events.oldest, scope.until - KEPT_SECONDS)
    settle_oom_kills(
        everywhere, told.pods, told.events.shortages, events_since if told.has_node_events else scope.until
    )
    assign_roles(everywhere, told.pods)
    possible = [each for each in everywhere if each.time >= int(scope.since) and _may_be_within(each, scope)]
    endings = [each for each in possible if (each.node or scope.nodes is None) and (each.pod or not scope.namespaces)]

    daemons = {node: journals.killed_daemons(logs) for node, logs in told.logs.items()}
    short = Counter(each.node for each in endings if each.node and each.cause in ("node_pressure", "oom_node"))
    short.update(node for node, names in daemons.items() if names)
    nodes = look_at([node for node, _number in short.most_common()])
    for ending in endings:
        if ending.cause == "node_pressure":
            ending.signal = signal_of(ending, nodes.get(ending.node or "") or NodeNow())
    advice = advise(endings, nodes, daemons)
    by_workload, by_node = _grouped(endings, workload_of), _grouped(endings, lambda each: each.node)
    return {
        "summary": {
            "since": stamp(scope.since),
            "until": stamp(scope.until),
            "total": len(endings),
            "causes": _causes(endings),
            "workloads": len(by_workload),
            "nodes": len(by_node),
            "unplaced": len(possible) - len(endings),
        },
        "advice": list(advice.values()),
        "workloads": by_workload,
        "nodes": by_node,
        "sources": _sources(told, scope, events_since),
        "evictions": [_eviction(each, advice) for each in reversed(endings)],
    }


def _may_be_within(ending: Ending, scope: Scope) -> bool:
    on_node = scope.nodes is None or ending.node is None or ending.node in scope.nodes
    return on_node and (not scope.namespaces or ending.namespace is None or ending.namespace in scope.namespaces)


def _causes(endings: Sequence[Ending]) -> dict[str, int]:
    return dict(Counter[str](each.cause for each in endings).most_common())


def _grouped(endings: Sequence[Ending], name_of: Callable[[Ending], str | None]) -> list[Group]:
    groups: dict[str, list[Ending]] = defaultdict(list)
    for ending in endings:
        if name := name_of(ending):
            groups[name].append(ending)
    return [
        Group(name=name, count=len(own), causes=_causes(own), first=stamp(own[0].time), last=stamp(own[-1].time))
        for name, own in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
    ]


def _sources(told: Told, scope: Scope, events_since: float) -> list[Reach]:
    expired = "Events expire, by default after an hour." if events_since > scope.since else None
    found = [
        Reach(source="pod", node=None, since=stamp(scope.since), gap=_POD_GAP),
        Reach(source="event", node=None, since=stamp(max(events_since, scope.since)), gap=expired),
    ]
    for node, logs in sorted(told.logs.items()):
        for source, reach in (("kubelet", logs["kubelet"]), ("kernel", logs["kernel"])):
            since = None if reach["since"] is None else stamp(reach["since"])
            found.append(Reach(source=source, node=node, since=since, gap=reach["gap"]))
    return found


def _eviction(ending: Ending, advice: Mapping[Topic, Advice]) -> Eviction:
    return {
        "time": stamp(ending.time),
        "namespace": ending.namespace,
        "pod": ending.pod,
        "uid": ending.uid,
        "owner": ending.owner,
        "node": ending.node,
        "container": ending.container,
        "cause": ending.cause,
        "resource": ending.resource,
        "signal": ending.signal,
        "usage": ending.usage,
        "request": ending.request,
        "limit": ending.limit,
        "role": ending.role,
        "culprit": ending.culprit,
        "evidence": [{"source": source, "text": text.strip()[:_LONGEST_EVIDENCE]} for source, text in ending.evidence],
        "advice": " ".join(advice[topic]["message"] for topic in topics_of(ending)),
    }
