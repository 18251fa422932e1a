"""Which pods a descheduler policy can reach, for choosing a drill and for guarding it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._k8s.model import pods
from ..._k8s.model.selectors import matches
from ..._k8s.model.tolerations import tolerates
from .policy import arguments, is_protected
from .schema import AFFINITY, EVICTOR, HIGHEST_PRIORITY, REQUIRED, TAINTS
from .validation import enabled_at

Fields = Mapping[str, Any]

#: With any value, this lifts every protection of DefaultEvictor.
EVICT_ANNOTATION = "descheduler.alpha.kubernetes.io/evict"


def blind_spot(profile: Fields, plugin: str, namespace: str, labels: Mapping[str, str], taint: Fields) -> str | None:
    """Why the plugin, in this profile, would pass over a misplaced pod; None if it would see it."""
    args = arguments(profile, plugin)
    namespaces = args.get("namespaces") or {}
    if plugin not in enabled_at(profile, "deschedule"):
        return f"{plugin} is not enabled"
    if namespace not in (namespaces.get("include") or [namespace]) or namespace in (namespaces.get("exclude") or ()):
        return f"{plugin} leaves out namespace {namespace or 'names it does not list'}"
    if not matches(args.get("labelSelector") or {}, labels):
        return f"the labelSelector of {plugin} does not match"
    if plugin == AFFINITY:
        return None if REQUIRED in (args.get("nodeAffinityType") or ()) else f"{plugin} ignores required affinity"
    return None if acts_on(args, taint) else f"{plugin} does not act on the taint {taint['key']}"


def acts_on(args: Fields, taint: Fields) -> bool:
    """Whether RemovePodsViolatingNodeTaints, with these arguments, evicts for a NoSchedule taint."""
    spellings = {taint["key"], f"{taint['key']}={taint.get('value')}"}
    included = args.get("includedTaints")
    return not spellings & set(args.get("excludedTaints") or ()) and (
        included is None or bool(spellings & set(included))
    )


def would_lose(profile: Fields, pod: pods.Pod, taint: Fields) -> bool:
    """Whether a new NoSchedule taint could cost this pod its place. In doubt, it could."""
    metadata = pod["metadata"]
    if pods.is_finished(pod) or any(tolerates(each, taint) for each in pod["spec"].get("tolerations") or ()):
        return False
    if blind_spot(profile, TAINTS, metadata["namespace"], metadata.get("labels") or {}, taint):
        return False
    if EVICT_ANNOTATION in (metadata.get("annotations") or {}):
        return True
    owners = {owner["kind"] for owner in metadata.get("ownerReferences") or ()}
    return not (
        not owners
        or pods.is_mirror(pod)
        or ("DaemonSet" in owners and is_protected(profile, "DaemonSetPods"))
        or (pods.priority(pod) >= HIGHEST_PRIORITY and is_protected(profile, "SystemCriticalPods"))
        or not matches(arguments(profile, EVICTOR).get("labelSelector") or {}, metadata.get("labels") or {})
    )
