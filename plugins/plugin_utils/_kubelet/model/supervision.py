"""Whether a restarted kubelet looks after each pod as the last one did, by its metrics and the pods' statuses."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pod_losses import Loss, at_stake, running_containers
from ..._k8s.model.pods import Pod, kubelet_uid
from . import probes, volumes
from .probes import Probe

Fields = Mapping[str, Any]

#: A probe that drops no readiness is not worth a longer wait for its first run than this many seconds.
_SHORT_PERIOD = 30


def series(metrics: str, name: str) -> Iterator[tuple[dict[str, str], int]]:
    """Yield the labels and the value of each series of a metric."""
    for labels, value in re.findall(rf"^{name}\{{(.*)\}} (\S+)$", metrics, re.MULTILINE):
        yield dict(re.findall(r'(\w+)="([^"]*)"', labels)), int(float(value))


def undisturbed(before: Iterable[Pod], after: Iterable[Pod]) -> list[tuple[Pod, Pod]]:
    """Pair the two looks at each pod that is meant to stay and still runs the containers that it ran.

    Whether any other was lost or went its own way is for ``pod_losses`` to say.
    """
    latest = {kubelet_uid(pod): pod for pod in at_stake(after) if not _is_being_ended(pod)}
    pairs = ((pod, latest.get(kubelet_uid(pod))) for pod in before if pod["status"].get("phase") == "Running")
    return [
        (old, new)
        for old, new in pairs
        if new and running_containers(old) and running_containers(old).items() <= running_containers(new).items()
    ]


def _is_being_ended(pod: Pod) -> bool:
    conditions = pod["status"].get("conditions") or ()
    return any(each["type"] == "DisruptionTarget" and each["status"] == "True" for each in conditions)


def awaited(pods: Iterable[Pod]) -> list[Probe]:
    """Return the probes to wait for. A status keeps its old look until its probe first runs, so it proves nothing."""
    return [each for pod in pods for each in probes.passed(pod) if each.drops_readiness or each.period <= _SHORT_PERIOD]


def seconds_needed(pods: Iterable[Pod]) -> int:
    """Return how long healthy pods may take to pass their probes. Each first sleeps for up to a period."""
    each_pod = (sum(each.period * (each.successes + 1) for each in probes.passed(pod)) for pod in pods)
    return max(each_pod, default=0)


def unprobed(wanted: Sequence[Probe], metrics: str) -> Iterator[Loss]:
    """Yield a loss for each probe that has not passed often enough, by the kubelet's /metrics/probes."""
    passes = {
        (labels.get("pod_uid"), labels.get("container"), labels.get("probe_type", "").lower()): value
        for labels, value in series(metrics, "prober_probe_total")
        if labels.get("result") == "successful"
    }
    for probe in wanted:
        name = probe.container["name"]
        if passes.get((kubelet_uid(probe.pod), name, probe.kind), 0) < probe.successes:
            yield _loss(probe.pod, "Unhealthy", f"its {probe.kind} probe has not passed again", name)


def unready(pairs: Iterable[tuple[Pod, Pod]]) -> Iterator[Loss]:
    """Yield a loss for each pod that was Ready and is not."""
    for old, new in pairs:
        if facts.is_ready(old) and not facts.is_ready(new):
            yield _loss(old, "NotReady", "it has not become Ready again")


def mounts_pending(metrics: str) -> int:
    """Return how many volumes of all its pods the kubelet has yet to mount."""
    short: Counter[str] = Counter()
    for labels, value in series(metrics, "volume_manager_total_volumes"):
        short[labels.get("plugin_name", "")] += value if labels.get("state") == "desired_state_of_world" else -value
    return sum((+short).values())


def unmounted(pods: Iterable[Pod], events: Iterable[Fields], pending: int, now: float) -> Iterator[tuple[Loss, bool]]:
    """Yield a loss for each pod with a mount that still fails, and whether it is known that waiting will not help."""
    by_uid = {kubelet_uid(pod): pod for pod in pods}
    for event in events:
        pod = by_uid.get(event["involvedObject"].get("uid", ""))
        # With nothing pending, every mount that was tried has succeeded since.
        if pod and volumes.is_current(event, now) and (pending or not volumes.volume_of(event)):
            is_final = volumes.says_gone(event) and (event.get("count") or 1) > 3
            yield _loss(pod, volumes.FAILED_MOUNT, event.get("message", "")), is_final


def _loss(pod: Pod, reason: str, message: str, container: str | None = None) -> Loss:
    return Loss(facts.name(pod), pod["metadata"]["uid"], container, reason, message)
