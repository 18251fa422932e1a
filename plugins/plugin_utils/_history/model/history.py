"""Draws up the history from all that the sources gave."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ....module_utils._node.log_records import NodeLogs
from ..._values.listing import DEFAULT_LIMIT, count
from ..._values.timestamps import stamp
from . import answers, journals, oom
from .advice import advise, topics_of
from .blame import assign_roles
from .context import Context
from .entries import Eviction, Group, History, Reach, entry_of
from .events import KEPT_SECONDS, Events
from .names import workload_of
from .nodes import NodeNow, signal_of
from .pods import Pods
from .records import COLUMNS, MEMORY, Scope, Termination
from .terminations import terminations

__all__ = ["Cluster", "Eviction", "Sources", "history_of"]

_POD_GAP = "A deleted pod leaves no status, and a container shows only its last termination."


@dataclass
class Sources:
    """`logs` and `nodes` are by node. One that is neither in `nodes` nor in `gone_nodes` could not be read."""

    pods: Pods
    events: Events
    logs: Mapping[str, NodeLogs] = field(default_factory=dict)
    nodes: Mapping[str, NodeNow] = field(default_factory=dict)
    gone_nodes: set[str] = field(default_factory=set)
    has_node_events: bool = True


class Cluster(Protocol):
    """What is read only once the terminations show that it is needed."""

    def look_at(self, short: list[str], undecided: set[str]) -> Mapping[str, NodeNow]:
        """Add the kubelet's figures for the nodes that were `short`, and the pods of those with `undecided` kills."""

    def find_owners(self, workloads: list[str]) -> Mapping[str, str]:
        """Name the object that in turn owns each ``namespace/Kind/name``, where one does."""


def history_of(sources: Sources, scope: Scope, cluster: Cluster) -> History:
    events_since = min(sources.events.oldest, scope.until - KEPT_SECONDS)
    everywhere = terminations(Context(sources.pods, sources.events, events_since, sources.gone_nodes), sources.logs)
    possible = [each for each in everywhere if _may_be_within(each, scope)]
    named = (each for name in scope.pods for each in answers.subjects(name, possible, sources.pods, int(scope.since)))
    subjects = list({each.name or each.asked: each for each in named}.values())
    if scope.pods:
        asked_for = {id(each) for subject in subjects for each in subject.terminations}
        chosen = possible = [each for each in possible if id(each) in asked_for]
    else:
        possible = [each for each in possible if each.time >= int(scope.since)]
        chosen = [
            each for each in possible if (each.node or scope.nodes is None) and (each.pod or not scope.namespaces)
        ]
    listed = [each for each in chosen if each.column != "ordinary"]

    daemons = {} if scope.pods else {node: journals.killed_daemons(logs) for node, logs in sources.logs.items()}
    nodes = {**sources.nodes, **cluster.look_at(*_worth_a_look(listed, daemons))}
    oom.settle(everywhere, sources.events.of_nodes, nodes, events_since if sources.has_node_events else scope.until)
    for each in listed:
        node = nodes.get(each.node or "") or NodeNow()
        each.signal = signal_of(each, node) if each.cause == "node_pressure" else None
        # Processes that share pages by a fork each count them as their own.
        if each.is_oom and (each.usage or 0) > node.capacity.get(MEMORY, 2**63):
            each.usage = None
    assign_roles(everywhere, nodes)
    advice = advise(listed, nodes, daemons, cluster.find_owners)

    def advice_on(termination: Termination) -> str:
        return " ".join(advice[topic]["message"] for topic in topics_of(termination))

    gone = sorted(node for node in sources.gone_nodes if scope.nodes is None or node in scope.nodes)
    journal_starts = [logs["kubelet"]["since"] for logs in sources.logs.values() if logs["kubelet"]["since"]]
    reached = min(events_since, max(journal_starts, default=events_since))
    columns, incidents = Counter(each.column for each in chosen), [each for each in listed if not each.is_drill]
    by_workload = _grouped(incidents, lambda each: workload_of(each.namespace, each.pod, each.owner))
    by_node = _grouped(incidents, lambda each: each.node)
    return {
        "summary": {
            "since": stamp(scope.since),
            "until": stamp(scope.until),
            "stopped": len(chosen),
            "columns": {column: columns[column] for column in COLUMNS},
            "total": len(listed),
            "causes": _causes(listed),
            "drills": len(listed) - len(incidents),
            "workloads": len(by_workload),
            "nodes": len(by_node),
            "unplaced": sum(each.column != "ordinary" for each in possible) - len(listed),
            "unread_lines": sum(sum(logs["unread"].values()) for logs in sources.logs.values()),
            "gone_nodes": gone[:DEFAULT_LIMIT],
        },
        "answers": [
            answers.answer(each, nodes, sources.pods, sources.events, advice_on, max(reached, scope.since))
            if each.name
            else answers.no_trace(each.asked, sources.pods, sources.events, reached, bool(journal_starts), gone)
            for each in subjects
        ],
        "advice": sorted(advice.values(), key=lambda each: bool(scope.pods) and each["about"] == "node"),
        "workloads": by_workload,
        "nodes": by_node,
        "sources": _reaches(sources, scope, events_since),
        "evictions": [entry_of(each, advice_on(each)) for each in reversed(listed)],
        "ordinary": [entry_of(each, "") for each in reversed(chosen) if each.column == "ordinary"],
    }


def _may_be_within(termination: Termination, scope: Scope) -> bool:
    node, namespace = termination.node, termination.namespace
    on_node = scope.nodes is None or node is None or node in scope.nodes
    return on_node and (not scope.namespaces or namespace is None or namespace in scope.namespaces)


def _worth_a_look(listed: Sequence[Termination], daemons: Mapping[str, Sequence[object]]) -> tuple[list[str], set[str]]:
    """The nodes that were short of something, the worst first, and those with a kill that their pods may decide."""
    short = Counter(each.node for each in listed if each.node and (each.is_oom or each.cause == "node_pressure"))
    short.update(node for node, kills in daemons.items() if kills)
    undecided = {each.node for each in listed if each.node and oom.is_open(each) and each.limit != each.request}
    return [node for node, _number in short.most_common()], undecided


def _causes(terminations: Sequence[Termination]) -> dict[str, int]:
    return dict(Counter[str](each.cause for each in terminations).most_common())


def _grouped(terminations: Sequence[Termination], name_of: Callable[[Termination], str | None]) -> list[Group]:
    groups: dict[str, list[Termination]] = defaultdict(list)
    for each in terminations:
        if name := name_of(each):
            groups[name].append(each)
    return [
        Group(name=name, count=len(own), causes=_causes(own), first=stamp(own[0].time), last=stamp(own[-1].time))
        for name, own in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
    ]


def _reaches(sources: Sources, scope: Scope, events_since: float) -> list[Reach]:
    expired = "Events expire, by default after an hour." if events_since > scope.since else None
    found = [
        Reach(source="pod", node=None, since=stamp(scope.since), gap=_POD_GAP),
        Reach(source="event", node=None, since=stamp(max(events_since, scope.since)), gap=expired),
    ]
    for node, logs in sorted(sources.logs.items()):
        for source, reach in (("kubelet", logs["kubelet"]), ("kernel", logs["kernel"])):
            since, unread = None if reach["since"] is None else stamp(reach["since"]), logs["unread"][source]
            gaps = [reach["gap"], f"{count(unread, 'line')} about pods could not be understood." if unread else None]
            found.append(Reach(source=source, node=node, since=since, gap=" ".join(filter(None, gaps)) or None))
    return found
