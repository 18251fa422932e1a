"""Advice on requests and limits. It names a figure only if the node and the pod's own limits are known to hold it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..._values.listing import some
from ..._values.quantity import MEBIBYTE
from ..._values.quantity import approximate_bytes as size
from .names import workload_of
from .nodes import NodeNow
from .records import MEMORY, STORAGE, Spec, Termination

#: What is added to the highest use that was seen, and to a limit that hid how much was needed.
ABOVE_USE, _ABOVE_LIMIT = 1.25, 1.5


class Remedy(NamedTuple):
    message: str
    setting: str | None = None
    value: int | None = None


class Ceiling(NamedTuple):
    """The most that a setting can be, and what keeps it there."""

    amount: int
    what: str


def rounded_up(amount: float) -> int:
    mebibytes = math.ceil(amount / MEBIBYTE)
    step = 1 << max(mebibytes.bit_length() - 4, 0)
    return math.ceil(mebibytes / step) * step * MEBIBYTE


def subject(termination: Termination) -> str:
    return f"Container {termination.container}" if termination.container else "The pod"


def above_request(group: Sequence[Termination], nodes: Mapping[str, NodeNow]) -> Remedy:
    worst = max(group, key=lambda each: each.usage or 0)
    usage, resource, node = worst.usage or 0, worst.resource or MEMORY, nodes.get(worst.node or "", NodeNow())
    asked = f"a request of {size(worst.request)}" if worst.request else "no request"
    seen = f"{subject(worst)} used up to {size(usage)} of {resource} with {asked}"
    is_culprit = any(each.role == "culprit" for each in group)
    if not is_culprit and resource == MEMORY and node.is_mostly_reserved(worst.threshold):
        return Remedy(f"{seen}, on a node whose reservations leave little for any pod.")
    seen += ", and ran its node short." if is_culprit else ", and a pod above its request is at more risk."
    setting = f"{'' if worst.container else 'spec.'}resources.requests.{resource}"
    ceiling = _ceiling(group, nodes, worst, resource, is_request=True)
    if ceiling is None:
        return Remedy(f"{seen} Raise {setting} towards that, within its limits and the size of its nodes.")
    value = _within(usage * ABOVE_USE, ceiling)
    if value < usage - MEBIBYTE or value <= (worst.request or 0):
        return Remedy(f"{seen} No request can cover that, because of {ceiling.what}.")
    is_unbounded = is_culprit and worst.spec and worst.spec.limit(worst.container, resource) is None
    bound = ", and a limit in case it keeps growing" if is_unbounded else ""
    return Remedy(f"{seen} Set {setting} to {value // MEBIBYTE}Mi{bound}.", setting, value)


def oom_limit(group: Sequence[Termination], nodes: Mapping[str, NodeNow]) -> Remedy:
    last = group[-1]
    spec, limit = last.spec, last.limit
    of_pod = spec.pod_limits.get(MEMORY) if spec else None
    is_pods = of_pod is not None and (limit is None or limit >= of_pod or last.detail == "pod")
    amount = f" of {size(limit)}" if limit else ""
    seen = (
        f"The pod reached its memory limit{amount}" if is_pods else f"{subject(last)} reached its memory limit{amount}"
    )
    setting = f"{'spec.' if is_pods else ''}resources.limits.memory"
    if held := _held_by_files(last, nodes.get(last.node or "", NodeNow())):
        return Remedy(f"{seen}. {held}")
    larger = _larger(group, nodes, setting, MEMORY, None if is_pods else last.container)
    volumes = _memory_volumes(last)
    if volumes and last.usage is None:
        then = f"Files in its memory-backed emptyDir {some(volumes)} count against the limit too, so look there first."
    else:
        then = "If it fills that too, look for a leak." if larger.value else ""
    return larger._replace(message=f"{seen}. {larger.message} {then}".strip())


def storage_limit(group: Sequence[Termination], nodes: Mapping[str, NodeNow]) -> Remedy:
    last = group[-1]
    if not last.limit:
        return Remedy("The pod wrote more than its emptyDir's sizeLimit or its limit for ephemeral-storage allows.")
    if last.detail:
        in_memory = last.spec is not None and last.spec.empty_dirs.get(last.detail) == "Memory"
        seen, setting, resource = f"The emptyDir {last.detail}", "sizeLimit", MEMORY if in_memory else STORAGE
    else:
        seen, setting, resource = subject(last), f"resources.limits.{STORAGE}", STORAGE
    larger = _larger(group, nodes, setting, resource, last.container)
    return larger._replace(message=f"{seen} outgrew {size(last.limit)}. {larger.message} Or have it write less.")


def _larger(
    group: Sequence[Termination], nodes: Mapping[str, NodeNow], setting: str, resource: str, container: str | None
) -> Remedy:
    last = group[-1]
    is_pods = setting.startswith("spec.")
    ceiling = _ceiling(group, nodes, last, resource, is_request=False, is_pods=is_pods)
    if ceiling and setting == "sizeLimit" and last.spec and (total := _total_limit(last.spec, resource)):
        ceiling = min(ceiling, Ceiling(total, f"the pod's limit of {size(total)} for {resource}"))
    is_shared = container is None and setting.startswith("resources.") and last.spec and len(last.spec.containers) > 1
    if ceiling is None or not last.limit or is_shared:
        return Remedy(f"Raise {setting}, within the size of its nodes.")
    value = _within(last.limit * _ABOVE_LIMIT, ceiling)
    if value <= last.limit:
        return Remedy(f"A higher {setting} cannot help, because of {ceiling.what}.")
    return Remedy(f"Try {value // MEBIBYTE}Mi for {setting}.", setting, value)


def _within(wanted: float, ceiling: Ceiling) -> int:
    return min(rounded_up(wanted), ceiling.amount // MEBIBYTE * MEBIBYTE)


def _ceiling(
    group: Sequence[Termination],
    nodes: Mapping[str, NodeNow],
    one: Termination,
    resource: str,
    is_request: bool,
    is_pods: bool = False,
) -> Ceiling | None:
    """The lowest of what the nodes and the pod's own limits leave. None if either is not known."""
    spec, known = one.spec, (nodes.get(name or "", NodeNow()) for name in {each.node for each in group})
    rooms = (_room(node, one, resource) for node in known if resource in node.allocatable)
    room = min(rooms, default=None)
    if spec is None or room is None or (one.container and one.container not in spec.containers):
        return None
    beside = _beside(spec, one.container, resource) if one.container and not is_pods else 0
    taken = beside + spec.overhead.get(resource, 0)
    rest = f", of which the rest of the pod requests {size(taken)}" if taken else ""
    found = [Ceiling(room.amount - taken, room.what + rest)]
    if (of_pod := spec.pod_limits.get(resource)) and not is_pods:
        found.append(Ceiling(of_pod - beside * is_request, f"the pod's limit of {size(of_pod)} in spec.resources"))
    if is_request and one.container:
        if own := spec.containers[one.container].limits.get(resource):
            found.append(Ceiling(own, f"its limit of {size(own)}"))
        if of_pod := spec.pod_requests.get(resource):
            found.append(Ceiling(of_pod - beside, f"the pod's request of {size(of_pod)} in spec.resources"))
    return min(found)


def _room(node: NodeNow, one: Termination, resource: str) -> Ceiling:
    own = workload_of(one.namespace, one.pod, one.owner)
    taken = sum(requests.get(resource, 0) for name, requests in node.residents.items() if name != own)
    room = node.allocatable[resource] - taken
    whom = "beside its DaemonSets and static pods" if taken else "for all pods"
    return Ceiling(room, f"the {size(max(room, 0))} that the node has {whom}")


def _beside(spec: Spec, name: str, resource: str) -> int:
    """The most that the pod's other containers request while this one runs. Sidecars run beside all the rest."""
    asked: dict[str, list[int]] = {"main": [], "init": [], "sidecar": []}
    for other, container in spec.containers.items():
        asked[container.kind].append(0 if other == name else container.requests.get(resource, 0))
    main, init = sum(asked["main"]), max(asked["init"], default=0)
    return sum(asked["sidecar"]) + {"main": main, "init": 0, "sidecar": max(main, init)}[spec.containers[name].kind]


def _total_limit(spec: Spec, resource: str) -> int | None:
    """For storage, the kubelet adds up the limits that are there. For memory, a container without one has no bound."""
    limits = [each.limits.get(resource, 0) for each in spec.containers.values() if each.kind != "init"]
    return sum(limits) if resource == STORAGE or all(limits) else None


def _memory_volumes(termination: Termination) -> Sequence[str]:
    spec = termination.spec
    if spec and termination.container and termination.container in spec.containers:
        return spec.containers[termination.container].memory_volumes
    return [name for name, medium in spec.empty_dirs.items() if medium == "Memory"] if spec else []


def _held_by_files(kill: Termination, node: NodeNow) -> str:
    """Say so if the limit was filled by something other than the processes, which a higher one would not cure."""
    half, volumes = (kill.limit or 0) / 2, _memory_volumes(kill)
    in_volumes = sum(node.volumes.get((kill.uid or "", name), 0) for name in volumes)
    files = max(kill.shared or 0, in_volumes)
    is_small = kill.usage is not None and kill.usage < half
    if not (half and (files > half or is_small)):
        return ""
    processes = f"The killed processes held only {size(kill.usage or 0)}. " if is_small else ""
    if volumes and (files > half or kill.shared is None):
        amount = f"take {size(files)} of it" if files > half else "count against it"
        return (
            f"{processes}Files in the memory-backed emptyDir {some(volumes)} {amount}, and outlive a restart. "
            "Write less there, or move the volume to disk."
        )
    if files > half:
        return f"{processes}Shared memory or files in tmpfs, such as a memory-backed emptyDir, took {size(files)}."
    return f"{processes}Its other processes, files in memory or the kernel held the rest."
