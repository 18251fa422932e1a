"""Which bindings Karmada's taint manager takes off a tainted member cluster, and when."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._k8s.model.taints import NO_EXECUTE, Plan, format_taint
from ..._k8s.model.tolerations import LATER, NEVER, NOW, tolerates
from ..._values.timestamps import epoch_seconds

Fields = Mapping[str, Any]

PLACEMENT = "policy.karmada.io/applied-placement"
#: Karmada derives these from a cluster's conditions.
SYSTEM_KEYS = frozenset({"cluster.karmada.io/not-ready", "cluster.karmada.io/unreachable"})


@dataclass(frozen=True)
class Fate:
    """What becomes of one binding on one cluster. `seconds` counts from now, and is None if it stays."""

    binding: str
    uid: str
    workload: str
    cluster: str
    seconds: int | None
    reason: str
    #: Whether the task's own change brings this about, or brings it forward.
    caused: bool
    #: Whether the binding then has no cluster left until the scheduler finds another.
    last_cluster: bool

    @property
    def when(self) -> str:
        return NEVER if self.seconds is None else LATER if self.seconds else NOW


def targets(binding: Fields) -> list[str]:
    return [cluster["name"] for cluster in binding["spec"].get("clusters") or ()]


def fates_of(kind: str, binding: Fields, plans: Mapping[str, Plan], now: float) -> Iterator[Fate]:
    """The binding's fate on each of its clusters that ends up with a NoExecute taint."""
    metadata, resource = binding["metadata"], binding["spec"].get("resource") or {}
    tainted = [name for name in targets(binding) if name in plans and _evicting(plans[name].after)]
    if metadata.get("deletionTimestamp") or not tainted:
        return
    tolerations = applied_tolerations(binding)
    fates = {name: leaves(tolerations, plans[name].after, now) for name in tainted}
    stranded = all(fates.get(name, (None,))[0] is not None for name in targets(binding))
    for name, (seconds, reason) in fates.items():
        anyway = leaves(tolerations, plans[name].before, now)[0]
        yield Fate(
            binding=_path(kind, metadata),
            uid=metadata["uid"],
            workload=_path(resource.get("kind"), resource),
            cluster=name,
            seconds=seconds,
            reason=reason,
            caused=seconds is not None and (anyway is None or seconds < anyway),
            last_cluster=stranded,
        )


def applied_tolerations(binding: Fields) -> list[Fields] | None:
    """The tolerations that the scheduler recorded, which count instead of spec.placement. None without a record."""
    try:
        placement = json.loads((binding["metadata"].get("annotations") or {}).get(PLACEMENT) or "")
    except (ValueError, RecursionError):
        return None
    found = ((placement or {}).get("clusterTolerations") or []) if isinstance(placement or {}, dict) else None
    usable = isinstance(found, list) and all(
        isinstance(each, dict) and isinstance(each.get("tolerationSeconds") or 0, int) for each in found
    )
    return found if usable else None


def leaves(tolerations: Sequence[Fields] | None, taints: Sequence[Fields], now: float) -> tuple[int | None, str]:
    """Seconds until the binding leaves a cluster with these taints, or None for never; and why.

    Unlike a pod's, the clock runs from each taint's timeAdded. And once a toleration is the first to match
    some taint, its seconds count against every taint that it matches.
    """
    evicting = _evicting(taints)
    if tolerations is None:
        return None, "it has no applied placement, so the taint manager passes it over"
    usable = [each for each in tolerations if each.get("operator") not in ("Gt", "Lt")]
    used = []
    for taint in evicting:
        first = next((each for each in usable if tolerates(each, taint)), None)
        if first is None:
            return 0, f"it does not tolerate {format_taint(taint)}"
        used.append(first)
    limits = [
        (epoch_seconds(taint["timeAdded"]) + each["tolerationSeconds"], each["tolerationSeconds"], format_taint(taint))
        for each in used
        for taint in evicting
        if each.get("tolerationSeconds") is not None and taint.get("timeAdded") and tolerates(each, taint)
    ]
    if not limits:
        return None, "it tolerates the taints without a limit"
    due, seconds, taint_text = min(limits)
    return max(0, math.ceil(due - now)), f"it tolerates {taint_text} for {seconds} s"


def _evicting(taints: Sequence[Fields]) -> list[Fields]:
    return [taint for taint in taints if taint.get("effect") == NO_EXECUTE]


def _path(kind: str | None, named: Fields) -> str:
    return "/".join(filter(None, (kind, named.get("namespace"), named.get("name"))))
