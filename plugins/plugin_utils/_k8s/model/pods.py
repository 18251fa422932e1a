"""Facts about one Pod object."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..._values.quantity import millicores, whole_units

CRITICAL_PRIORITY = 2_000_000_000
_STATUSES = {"initContainers": "initContainerStatuses", "containers": "containerStatuses"}

Pod = Mapping[str, Any]


def name(pod: Pod) -> str:
    """Return ``namespace/name``."""
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def priority(pod: Pod) -> int:
    """Return the priority that admission resolved from the pod's class."""
    return int(pod["spec"].get("priority") or 0)


def qos(pod: Pod) -> str:
    """Return the QoS class, which the API server sets when it creates a pod."""
    return str(pod.get("status", {}).get("qosClass", "BestEffort"))


def controller(pod: Pod) -> Mapping[str, Any] | None:
    """Return the reference to the object that manages the pod, if any does."""
    return next((owner for owner in pod["metadata"].get("ownerReferences") or () if owner.get("controller")), None)


def workload(pod: Pod) -> str | None:
    """Return ``Kind/name``. A ReplicaSet that is named after its template's hash stands for its Deployment."""
    owner = controller(pod)
    if owner is None or owner["kind"] == "Node":
        return None
    suffix = f"-{(pod['metadata'].get('labels') or {}).get('pod-template-hash')}"
    if owner["kind"] == "ReplicaSet" and owner["name"].endswith(suffix):
        return f"Deployment/{owner['name'].removesuffix(suffix)}"
    return f"{owner['kind']}/{owner['name']}"


def daemon_set(pod: Pod) -> str | None:
    """Return the name of the pod's DaemonSet. As for kubectl, another group's kind of that name is none."""
    owner = controller(pod)
    return (
        str(owner["name"]) if owner and (owner.get("apiVersion"), owner["kind"]) == ("apps/v1", "DaemonSet") else None
    )


def is_mirror(pod: Pod) -> bool:
    """Tell whether the object only reflects a static pod, which the kubelet runs regardless."""
    return "kubernetes.io/config.mirror" in (pod["metadata"].get("annotations") or {})


def is_finished(pod: Pod) -> bool:
    """Tell whether the pod has ended for good, so that it holds no resources."""
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def is_terminating(pod: Pod) -> bool:
    """Tell whether the pod's deletion has begun."""
    return bool(pod["metadata"].get("deletionTimestamp"))


def is_leaving(pod: Pod) -> bool:
    """Tell whether the pod has finished or is being deleted."""
    return is_finished(pod) or is_terminating(pod)


def is_ready(pod: Pod) -> bool:
    """Tell whether the Ready condition is true. Nodes have the same condition."""
    conditions = pod.get("status", {}).get("conditions") or ()
    return any(condition["type"] == "Ready" and condition["status"] == "True" for condition in conditions)


def exempt(pod: Pod) -> str | None:
    """Say why the kubelet never evicts the pod (``static`` or ``critical``), or None if it may."""
    source = (pod["metadata"].get("annotations") or {}).get("kubernetes.io/config.source", "api")
    if is_mirror(pod) or source != "api":
        return "static"
    return "critical" if priority(pod) >= CRITICAL_PRIORITY else None


def amounts(resources: Mapping[str, Any] | None) -> dict[str, int]:
    """Turn a resource list into integers: cpu in millicores, the rest in bytes or units."""
    return {resource: _amount(resource == "cpu", quantity) for resource, quantity in (resources or {}).items()}


def kubelet_uid(pod: Pod) -> str:
    """Return the UID by which the kubelet knows the pod. That of a static pod is not its mirror's, and outlives it."""
    metadata = pod["metadata"]
    return str((metadata.get("annotations") or {}).get("kubernetes.io/config.mirror") or metadata["uid"])


def containers(pod: Pod) -> list[Mapping[str, Any]]:
    """Return the init containers, and then the others."""
    return [each for kind in _STATUSES for each in pod["spec"].get(kind) or ()]


def container_statuses(pod: Pod) -> dict[str, Mapping[str, Any]]:
    """Return the status of each container that has one, by its name."""
    return {each["name"]: each for key in _STATUSES.values() for each in pod.get("status", {}).get(key) or ()}


def as_allocated(pod: Pod) -> Pod:
    """Return the pod with the requests that the kubelet has granted, which differ while a resize is pending."""
    granted = {name: status.get("allocatedResources") for name, status in container_statuses(pod).items()}
    spec = dict(pod["spec"])
    for kind in _STATUSES:
        spec[kind] = [_with_requests(each, granted.get(each.get("name"))) for each in spec.get(kind) or ()]
    whole = pod.get("status", {}).get("allocatedResources") or {}
    return {
        **pod,
        "spec": _with_requests(spec, {name: whole[name] for name in container_requests(spec) if name in whole}),
    }


def _with_requests(holder: Mapping[str, Any], granted: Mapping[str, str] | None) -> Mapping[str, Any]:
    if not granted:
        return holder
    resources = holder.get("resources") or {}
    return {**holder, "resources": {**resources, "requests": {**(resources.get("requests") or {}), **granted}}}


def container_requests(container: Mapping[str, Any]) -> dict[str, int]:
    """Return one container's requests, as :func:`amounts`."""
    return amounts((container.get("resources") or {}).get("requests"))


def requests(pod: Pod) -> dict[str, int]:
    """Return what the pod's spec asks of a node, as :func:`amounts`."""
    spec = pod["spec"]
    sidecars: Counter[str] = Counter()
    start_up: Counter[str] = Counter()
    for container in spec.get("initContainers") or ():
        own = Counter(container_requests(container))
        start_up |= sidecars + own
        if container.get("restartPolicy") == "Always":
            sidecars += own
    total = sidecars
    for container in spec.get("containers") or ():
        total.update(container_requests(container))
    found = {**(total | start_up), **container_requests(spec)}
    for resource, amount in amounts(spec.get("overhead")).items():
        found[resource] = found.get(resource, 0) + amount
    return found


@lru_cache(maxsize=4096)
def _amount(is_cpu: bool, quantity: str) -> int:
    return millicores(quantity) if is_cpu else whole_units(quantity)
