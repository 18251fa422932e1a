"""What to change, said once for each workload and each node, however many terminations there were."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

from ....module_utils._node.log_records import OomKill
from . import node_advice, size_advice, workload_advice
from .names import workload_of
from .nodes import NodeNow
from .records import Termination
from .size_advice import Remedy

Nodes = Mapping[str, NodeNow]
#: Finds, for some of these ``namespace/Kind/name``, the object that in turn owns each.
FindOwners = Callable[[list[str]], Mapping[str, str]]


class Advice(TypedDict):
    code: str
    about: Literal["workload", "node"]
    name: str
    count: int
    message: str
    #: The field of the pod's spec and its bytes, where the message names a figure.
    setting: str | None
    value: int | None


class Topic(NamedTuple):
    """Terminations with the same topic share one piece of advice. `aspect` keeps containers and resources apart."""

    about: Literal["workload", "node"]
    code: str
    name: str
    aspect: tuple[str | None, ...] = ()


_FOR_WORKLOADS: dict[str, Callable[[Sequence[Termination], Nodes], Remedy]] = {
    "above_request": size_advice.above_request,
    "oom_limit": size_advice.oom_limit,
    "storage_limit": size_advice.storage_limit,
    "liveness": workload_advice.liveness,
    "crash": workload_advice.crash,
    "preemption": workload_advice.preemption,
    "admission": workload_advice.admission,
    "autoscaler": workload_advice.autoscaler,
    "descheduler": workload_advice.descheduler,
    "unknown": workload_advice.unknown,
}
_FOR_NODES: dict[str, Callable[[Sequence[Termination], NodeNow], str]] = {
    "oom_node": node_advice.oom_node,
    "node_pressure": node_advice.node_pressure,
    "taint": node_advice.taint,
    "api": node_advice.api,
    "shutdown": node_advice.shutdown,
    "node_removed": node_advice.node_removed,
    "koordlet": node_advice.koordlet,
}
#: Advice with these codes is to edit the pod's spec.
_EDITS = ("above_request", "oom_limit", "storage_limit", "liveness", "preemption")


def topics_of(each: Termination) -> Iterator[Topic]:
    """That of the pod itself comes first."""
    if each.is_drill or each.during_drill or each.column == "ordinary":
        return
    cause, workload, node = each.cause, workload_of(each.namespace, each.pod, each.owner), each.node or "unknown nodes"
    if cause in ("node_pressure", "oom_node"):
        if each.pod and each.usage and each.request is not None and each.usage > each.request:
            yield Topic("workload", "above_request", workload, (each.container, each.resource))
        yield Topic("node", cause, node, (each.resource, each.signal))
    elif cause in _FOR_WORKLOADS:
        yield Topic("workload", cause, workload, (each.container, each.detail, each.by))
    else:
        yield Topic("node", cause, node, (each.detail, each.by))


def advise(
    terminations: Iterable[Termination], nodes: Nodes, daemons: Mapping[str, Sequence[OomKill]], find_owners: FindOwners
) -> dict[Topic, Advice]:
    """Return the advice, that for the most terminations first."""
    groups: dict[Topic, list[Termination]] = defaultdict(list)
    for termination in terminations:
        for topic in topics_of(termination):
            groups[topic].append(termination)
    ranked = sorted(groups.items(), key=lambda item: -len(item[1]))
    edited = {topic: _owner(group[-1]) for topic, group in ranked if topic.code in _EDITS}
    owners = find_owners(list(dict.fromkeys(filter(None, edited.values()))))
    found = {}
    for topic, group in groups.items():
        if topic.about == "node":
            remedy = Remedy(_FOR_NODES[topic.code](group, nodes.get(topic.name) or NodeNow()))
        else:
            remedy = _FOR_WORKLOADS[topic.code](group, nodes)
        if topic in edited and (writer := (group[-1].spec and group[-1].spec.written_by) or owners.get(edited[topic])):
            remedy = remedy._replace(
                message=f"{remedy.message} Make any change in {writer}, which decides the pod's spec."
            )
        # With a code of its own, the one culprit is not lost among its many victims.
        is_cause = topic.code == "above_request" and any(each.role == "culprit" for each in group)
        found[topic] = _advice("caused_shortage" if is_cause else topic.code, topic, len(group), remedy)
    for node, kills in daemons.items():
        for cgroup, own in _by_cgroup(kills).items():
            topic = Topic("node", "daemon_killed", node, (cgroup,))
            remedy = Remedy(node_advice.daemon_killed(own, nodes.get(node) or NodeNow()))
            found[topic] = _advice(topic.code, topic, len(own), remedy)
    return dict(sorted(found.items(), key=lambda item: (-item[1]["count"], item[0][:3])))


def _owner(termination: Termination) -> str:
    return f"{termination.namespace}/{termination.owner}" if termination.owner else ""


def _by_cgroup(kills: Iterable[OomKill]) -> dict[str | None, list[OomKill]]:
    groups = defaultdict(list)
    for kill in kills:
        groups[kill["cgroup"] if kill["scope"] == "service" else None].append(kill)
    return groups


def _advice(code: str, topic: Topic, number: int, remedy: Remedy) -> Advice:
    message, setting, value = remedy
    return Advice(
        code=code, about=topic.about, name=topic.name, count=number, message=message, setting=setting, value=value
    )
