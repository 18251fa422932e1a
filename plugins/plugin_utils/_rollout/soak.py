"""Watching the nodes that a rollout has changed, for what they did not have before."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from .._k8s import paths
from .._k8s.api import Api, Object
from .._k8s.model.events import event_of, is_replayed
from .._k8s.pod_lister import PodLister
from .._k8s.selection import existing_nodes
from .._k8s.waiting import Deadline, poll, within
from .._values.duration import format_duration
from .._values.errors import EvictionError
from .._values.listing import count, some
from .evidence import kubelet_answers
from .features import Features
from .model import soak
from .model.node_record import Change
from .model.run import RolloutOptions
from .model.soak import SoakFinding

INTERVAL = 5.0
LOOK_SECONDS, ANSWER_SECONDS = 120.0, 60.0
#: On a large cluster a look takes seconds. The pause after it is at least this many times as long.
_RESTING = 4


def look(api: Api, names: Sequence[str]) -> dict[str, list[SoakFinding]]:
    """Return each node's findings, each once."""
    nodes = existing_nodes(api, names)
    found = {name: list(soak.of_node(name, nodes.get(name))) for name in names}
    for pod in PodLister(api).pods(found):
        found[pod["spec"]["nodeName"]] += soak.of_pod(pod)

    def events(reason: str) -> list[Object]:
        listed = api.items(paths.resource("v1", "events"), {"fieldSelector": f"source=kubelet,reason={reason}"})
        return [event for event in listed if event["source"].get("host") in found]

    kills = events("SystemOOM")
    starts = list(map(event_of, events("Starting"))) if kills else []
    for event in (*events("Evicted"), *(each for each in kills if not is_replayed(event_of(each), starts))):
        found[event["source"]["host"]] += soak.of_event(event)
    return {name: list({each.key: each for each in own}.values()) for name, own in found.items()}


def watch(
    features: Features, names: Sequence[str], seconds: float, counts: Callable[[str, SoakFinding], bool]
) -> dict[str, EvictionError]:
    """Return the first findings that count, by node, or nothing after the time. The last look has to succeed."""
    if seconds:
        features.show(f"Watching {count(len(names), 'changed node')} for {format_duration(seconds)}.")
    deadline = Deadline(seconds)
    while True:
        last, began, seen = deadline.expired, time.monotonic(), {}
        try:
            with within(Deadline(LOOK_SECONDS)):
                seen = look(features.task.api, names)
        except EvictionError as error:
            if last:
                message = f"The changed nodes could not be watched. {error.message}"
                raise EvictionError("soak_unverified", message, changed=True) from None
        new = {name: [f"{it.kind}: {it.evidence}" for it in own if counts(name, it)] for name, own in seen.items()}
        if last or any(new.values()):
            return {name: _failure(evidence) for name, evidence in new.items() if evidence}
        deadline.sleep(max(INTERVAL, _RESTING * (time.monotonic() - began)))


def watch_canary(
    features: Features, node: str, change: Change, options: RolloutOptions, kubelet_answered: bool
) -> None:
    """A Node outlives its kubelet for longer than a short soak lasts, so at the end the kubelet is asked."""
    seconds, ignored = change["soak"] if options["soak"] is None else options["soak"], options["soak_ignore"]

    def counts(_node: str, finding: SoakFinding) -> bool:
        return finding.key not in change["known"] and finding.kind not in ignored

    for error in watch(features, [node], seconds, counts).values():
        raise error
    is_asked = kubelet_answered and "not_ready" not in ignored
    if is_asked and not poll(lambda: kubelet_answers(features.task.api, node), Deadline(ANSWER_SECONDS), 1):
        raise _failure(["not_ready: its kubelet no longer answers"])


def _failure(evidence: Sequence[str]) -> EvictionError:
    return EvictionError("soak_failed", f"New since the change: {some(evidence, 3)}.", changed=True)
