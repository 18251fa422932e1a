"""What to change, said once for each workload and each node, however many endings there were."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

from ..._kubelet.model import signals
from ..._values.listing import count, some
from ..._values.quantity import approximate_bytes as size
from .nodes import NodeNow
from .records import MEMORY, STORAGE, Ending

#: What is added to the highest use that was seen, and to a limit that hid how much was needed.
_ABOVE_USE, _ABOVE_LIMIT = 1.25, 1.5
#: The letters of which Kubernetes makes the hash of a template and the end of a generated name.
_GENERATED = re.compile(r"(-[bcdfghjklmnpqrstvwxz2456789]{6,10}|-\d{8})?-[bcdfghjklmnpqrstvwxz2456789]{5}$")
_CRON_JOB_RUN = re.compile(r"(?<=^Job/)(.+)-\d{8}$")
_RECOMMEND = "playbook recommend works out the value"


class Advice(TypedDict):
    code: str
    about: Literal["workload", "node"]
    name: str
    count: int
    message: str


class Topic(NamedTuple):
    """Endings with the same topic share one piece of advice. `aspect` keeps containers and resources apart."""

    about: Literal["workload", "node"]
    code: str
    name: str
    aspect: tuple[str | None, ...] = ()


def workload_of(ending: Ending) -> str:
    """``namespace/Kind/name``. Pods whose owner is not known are grouped by their names, without the random end."""
    if ending.owner:
        return f"{ending.namespace}/" + _CRON_JOB_RUN.sub(r"\1-*", ending.owner)
    return f"{ending.namespace}/{_GENERATED.sub('-*', ending.pod)}" if ending.pod else "unnamed pods"


def topics_of(ending: Ending) -> Iterator[Topic]:
    cause, workload, node = ending.cause, workload_of(ending), ending.node or "unknown nodes"
    if cause in ("node_pressure", "oom_node"):
        if ending.pod and ending.usage and ending.request is not None and ending.usage > ending.request:
            yield Topic("workload", "above_request", workload, (ending.container, ending.resource))
        yield Topic("node", cause, node, (ending.resource, ending.signal))
    elif cause in ("oom_limit", "storage_limit"):
        yield Topic("workload", cause, workload, (ending.container, None if ending.is_oom else ending.detail))
    elif cause in ("preemption", "admission", "descheduler"):
        yield Topic("workload", cause, workload, (ending.detail,))
    else:
        yield Topic("node", cause, node, (ending.resource,))


def advise(
    endings: Iterable[Ending], nodes: Mapping[str, NodeNow], killed_daemons: Mapping[str, Sequence[str]]
) -> dict[Topic, Advice]:
    """Return the advice, that for the most endings first."""
    groups: dict[Topic, list[Ending]] = defaultdict(list)
    for ending in endings:
        for topic in topics_of(ending):
            groups[topic].append(ending)
    found = {}
    for topic, group in groups.items():
        message = _WORDS[topic.code](group, nodes.get(topic.name) or NodeNow())
        # With a code of its own, the one culprit is not lost among its many victims.
        is_cause = topic.code == "above_request" and any(each.role == "culprit" for each in group)
        code = "caused_shortage" if is_cause else topic.code
        found[topic] = Advice(code=code, about=topic.about, name=topic.name, count=len(group), message=message)
    for node, names in killed_daemons.items():
        if names:
            message = f"Out of memory, the kernel killed {some(sorted(set(names)))}, outside every pod. "
            message += _memory_remedy(nodes.get(node) or NodeNow())
            advice = Advice(code="daemon_killed", about="node", name=node, count=len(names), message=message)
            found[Topic("node", "daemon_killed", node)] = advice
    return dict(sorted(found.items(), key=lambda item: (-item[1]["count"], item[0][:3])))


def _rounded_up(amount: float) -> str:
    mebibytes = math.ceil(amount / 2**20)
    step = 2 ** max(mebibytes.bit_length() - 4, 0)
    return f"{math.ceil(mebibytes / step) * step}Mi"


def _subject(ending: Ending) -> str:
    return f"Container {ending.container}" if ending.container else "The pod"


def _commonest(values: Iterable[str | None]) -> str:
    return some([value for value, _number in Counter(filter(None, values)).most_common()], 3)


def _above_request(group: Sequence[Ending], _node: NodeNow) -> str:
    worst = max(group, key=lambda each: each.usage or 0)
    asked = f"a request of {size(worst.request)}" if worst.request else "no request"
    seen = f"{_subject(worst)} used up to {size(worst.usage or 0)} of {worst.resource} with {asked}"
    remedy = f"Set resources.requests.{worst.resource} to {_rounded_up((worst.usage or 0) * _ABOVE_USE)}"
    if any(each.role == "culprit" for each in group):
        return f"{seen}, and ran its node short. {remedy}, and a limit in case it keeps growing."
    return f"{seen}, which put it among the first to go. {remedy}."


def _oom_limit(group: Sequence[Ending], _node: NodeNow) -> str:
    last = group[-1]
    if not last.limit:
        return f"{_subject(last)} reached its own memory limit. Raise resources.limits.memory, unless it leaks."
    return (
        f"{_subject(last)} reached its own memory limit of {size(last.limit)}. Try "
        f"{_rounded_up(last.limit * _ABOVE_LIMIT)} for resources.limits.memory. If it fills that too, look for a leak."
    )


def _storage_limit(group: Sequence[Ending], _node: NodeNow) -> str:
    last = group[-1]
    if not last.limit:
        return "The pod wrote more than it may. Raise its emptyDir's sizeLimit or resources.limits.ephemeral-storage."
    subject = f"The emptyDir {last.detail}" if last.detail else _subject(last)
    setting = "its sizeLimit" if last.detail else "resources.limits.ephemeral-storage"
    larger = _rounded_up(last.limit * _ABOVE_LIMIT)
    return f"{subject} outgrew {size(last.limit)}. Try {larger} for {setting}, or write less."


def _blamed(group: Sequence[Ending]) -> str:
    culprits = _commonest(workload_of(each) for each in group if each.role == "culprit")
    if culprits:
        return f" The cause was {culprits}; correct that first."
    largest = _commonest(each.culprit for each in group if each.is_oom)
    return f" The largest was {largest}." if largest else ""


def _threshold(node: NodeNow, signal: str) -> str | None:
    levels = node.rows[signal]["thresholds"] if signal in node.rows else {}
    return levels["hard"]["value"] if "hard" in levels else None


def _short_reservation(node: NodeNow) -> str:
    if node.daemons is None or node.daemons <= node.reserved:
        return ""
    return (
        f" Outside the pods {size(node.daemons)} is in use now, and {size(node.reserved)} is reserved: raise "
        f"kube_reserved and system_reserved to {_rounded_up(node.daemons * _ABOVE_USE)} of memory together."
    )


def _memory_remedy(node: NodeNow) -> str:
    now = _threshold(node, signals.MEMORY)
    if signals.MEMORY in node.rows and not now:
        return f"It has no hard threshold for memory.available. Set one; {_RECOMMEND}.{_short_reservation(node)}"
    present = f" from {now}" if now else ""
    return f"Raise the hard threshold for memory.available{present}; {_RECOMMEND}.{_short_reservation(node)}"


def _oom_node(group: Sequence[Ending], node: NodeNow) -> str:
    what = "The pods together" if all(each.detail == "pods" for each in group) else "The node"
    seen = f"{what} ran out of memory, and the kernel killed before the kubelet could evict."
    return f"{seen}{_blamed(group)} {_memory_remedy(node)}"


def _node_pressure(group: Sequence[Ending], node: NodeNow) -> str:
    last = next((each for each in reversed(group) if each.threshold), group[-1])
    amount: Callable[[int], object] = size if last.resource in (MEMORY, STORAGE) else int
    seen = f"The node was low on {last.resource or 'a resource'}"
    if last.threshold and last.available is not None:
        what = last.signal or f"Free {last.resource}"
        seen = f"{what} fell {amount(last.threshold - last.available)} below the threshold of {amount(last.threshold)}"
    seen = f"{seen}.{_blamed(group)}"
    if last.resource == MEMORY:
        return seen + (_short_reservation(node) or " Give the pods on this node requests that match their use.")
    if last.resource == "pids":
        return f"{seen} Find the pod that forks, and bound each pod with the kubelet's podPidsLimit."
    if last.resource == "inodes":
        return f"{seen} Find what holds many small files with du --inodes, or give the disk more inodes."
    return f"{seen} {_disk_remedy(node, last.signal)}" if last.resource == STORAGE else seen


def _disk_remedy(node: NodeNow, signal: str | None) -> str:
    row = node.rows.get(signal or "")
    if signal is None or row is None:
        return "Free or enlarge the disk of the kubelet or of the images, and give pods an ephemeral-storage limit."
    disk, used = signal.partition(".")[0], row["capacity"] - row["available"]
    now = f"Of the {size(row['capacity'])} of {disk}, {size(used)} is taken now; pods hold {size(node.pods_on_disk)}"
    images = 0 if signal == signals.NODEFS and node.has_image_disk else node.images
    now += f" and images {size(images)}."
    if max(level["amount"] for level in row["thresholds"].values()) > row["capacity"] / 2:
        return f"{now} The threshold keeps more than half of the disk free: lower it."
    if 2 * node.pods_on_disk > used:
        return f"{now} Give the pods an ephemeral-storage limit, or enlarge the disk."
    if 2 * images > used:
        return f"{now} Lower imageGCHighThresholdPercent, or enlarge the disk."
    return (
        f"{now} Most of it is neither, and eviction cannot free that: clear the host's own files, or enlarge the disk."
    )


def _preemption(group: Sequence[Ending], _node: NodeNow) -> str:
    others = _commonest(each.culprit for each in group) or "a pod of higher priority"
    return f"It had to make room for {others}. Give it a higher priorityClassName, or the pool more room."


def _admission(group: Sequence[Ending], _node: NodeNow) -> str:
    last, where = group[-1], _commonest(each.node for each in group)
    seen = f"The kubelet of {where or 'its node'} turned it away with {last.detail}."
    if last.resource:
        return (
            f"{seen} Its request for {last.resource} did not fit. Lower it, or leave the choice of the node to the "
            "scheduler. If the pod ran before, a restart with less allocatable has cost it its place."
        )
    if "Pressure" in (last.detail or ""):
        return (
            f"{seen} Relieve the node. A pod that names its node or tolerates the pressure's taint keeps coming back."
        )
    return f"{seen} Compare what the pod asks of a node with that node's labels, taints, ports and devices."


def _descheduler(group: Sequence[Ending], _node: NodeNow) -> str:
    return (
        f"The descheduler evicted it for {group[-1].detail}. If that is not wanted, leave its namespace or labels "
        "out in the descheduler's policy, or give it a PodDisruptionBudget."
    )


def _unknown(group: Sequence[Ending], _node: NodeNow) -> str:
    if group[-1].is_oom:
        return (
            f"Nothing shows whether {count(len(group), 'OOM kill')} came from a limit or from the node. "
            "The kernel's journal tells that, where the host is read."
        )
    return f"Nothing names a cause that is known here. The last said: {group[-1].evidence[0][1][:200].rstrip('.: ')}."


def _always(message: str) -> Callable[[Sequence[Ending], NodeNow], str]:
    return lambda _group, _node: message


_WORDS: dict[str, Callable[[Sequence[Ending], NodeNow], str]] = {
    "above_request": _above_request,
    "oom_limit": _oom_limit,
    "storage_limit": _storage_limit,
    "oom_node": _oom_node,
    "node_pressure": _node_pressure,
    "preemption": _preemption,
    "admission": _admission,
    "descheduler": _descheduler,
    "unknown": _unknown,
    "taint": _always(
        "A NoExecute taint removed pods. If nobody set one, the node was not ready or unreachable: find out why, "
        "or give the pods a longer tolerationSeconds."
    ),
    "api": _always(
        "Pods were evicted through the API, as by a drain. A PodDisruptionBudget limits how many go at once."
    ),
    "shutdown": _always("The node shut down with pods on it. Drain it first where the shutdown is planned."),
    "koordlet": _always(
        "koordlet evicted best-effort pods. If that came too early, raise its threshold with koordlet_threshold."
    ),
}
