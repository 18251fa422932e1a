"""Which real pods a drill would hit: by its taint, by ranking ahead of its hog, or as the kubelet's next victim."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model import tolerations
from ..._k8s.model.pods import Pod
from ..._kubelet.model import ranking
from ..._kubelet.model.signals import PID, describe_amount
from ..._values.errors import Finding
from ..._values.listing import some
from . import pressure

#: The priority of a hog. No workload has reason to be this low, so the hog is the kubelet's first choice.
LOWEST_PRIORITY = -2_000_000_000
AT_RISK = "workload_at_risk"


def names(pods: Sequence[Pod]) -> str:
    """List pods for a message, cutting a long list short."""
    return some([facts.name(pod) for pod in pods])


def hit_by_taint(pods: Iterable[Pod], taint: Mapping[str, Any]) -> list[Finding]:
    """Name the pods that do not tolerate a taint for ever; a cancelled job may leave it for any length of time."""
    hit = [
        pod
        for pod in pods
        if not (facts.is_finished(pod) or facts.is_terminating(pod) or facts.is_mirror(pod))
        and tolerations.fate(pod["spec"].get("tolerations"), [taint]).when != tolerations.NEVER
    ]
    if not hit:
        return []
    remedy = f"Drain the node first, or let them tolerate {taint['key']}"
    return [Finding(AT_RISK, f"The drill's NoExecute taint would evict {names(hit)}. {remedy}.")]


def ahead_of_hog(signal: str, pods: Iterable[Pod], summary: Mapping[str, Any]) -> list[Finding]:
    """Name the pods that the kubelet could evict before a hog that is over its request.

    Being under its own request protects no pod here, since its figures may be stale or change at any moment.
    """
    order = ranking.victims(signal, pods, summary)
    unmeasured = [entry for entry in order if entry.usage is None and signal != PID]
    groups = {
        "it has no usage figures for them yet": [entry.pod for entry in unmeasured],
        "their priority is no higher": [entry.pod for entry in order if entry.priority <= LOWEST_PRIORITY],
    }
    return [
        Finding(AT_RISK, f"The kubelet would evict {names(found)} before the hog, because {why}.")
        for why, found in groups.items()
        if found
    ]


def seen_over_request(signal: str, hog: Pod, summary: Mapping[str, Any], least: int = 1) -> bool:
    """Tell whether the kubelet's figures have a hog over its request, and using at least so much.

    A new pod's memory reads 0 for up to 20 s. Until then its priority counts for nothing, and any
    real pod that is over its request goes first.
    """
    return any(
        signal == PID or (entry.exceeds_request and (entry.usage or 0) >= least)
        for entry in ranking.rank(signal, [hog], summary)
    )


def next_in_line(line: pressure.Line, pods: Iterable[Pod], summary: Mapping[str, Any]) -> list[Finding]:
    """Name the pod that goes after the hog if evicting the hog does not end the pressure."""
    order = ranking.victims(line.signal, pods, summary)
    if not order or pressure.recovers(line):
        return []
    margin = f"only {describe_amount(line.signal, line.distance)} above {line.name}"
    if line.reclaim:
        margin += f", and the minimum reclaim is {describe_amount(line.signal, line.reclaim)}"
    text = f"Without the hog the node is {margin}, so the next eviction round could take {facts.name(order[0].pod)}."
    return [Finding(AT_RISK, text)]


def disturbed(before: Iterable[Pod], after: Iterable[Pod]) -> Finding | None:
    """Name the pods that the kubelet evicted in the meantime."""
    alive = {pod["metadata"]["uid"] for pod in before if not facts.is_finished(pod)}
    hit = [pod for pod in after if pod["metadata"]["uid"] in alive and pod["status"].get("reason") == "Evicted"]
    return Finding("workload_disturbed", f"The kubelet evicted {names(hit)} during the drill.") if hit else None
