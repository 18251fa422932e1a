"""Watching the nodes that a rollout has changed, for trouble that they did not have before."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence

from .._k8s import paths
from .._k8s.api import Api
from .._k8s.pod_lister import PodLister
from .._k8s.selection import existing_nodes
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._values.errors import EvictionError
from .model import trouble
from .model.trouble import Trouble

INTERVAL = 5.0
LOOK_SECONDS = 120.0
#: On a large cluster a look takes seconds. The pause after it is at least this many times as long.
_RESTING = 4


def look(api: Api, names: Sequence[str]) -> dict[str, list[Trouble]]:
    """Return each node's trouble, each once."""
    nodes = existing_nodes(api, names)
    found = {name: list(trouble.of_node(name, nodes.get(name))) for name in names}
    for pod in PodLister(api).pods(found):
        found[pod["spec"]["nodeName"]] += trouble.of_pod(pod)
    for reason in trouble.EVENT_REASONS:
        for event in api.items(paths.resource("v1", "events"), {"fieldSelector": f"source=kubelet,reason={reason}"}):
            if (node := event["source"].get("host")) in found:
                found[node] += trouble.of_event(event)
    return {name: list({each.key: each for each in own}.values()) for name, own in found.items()}


def watch(
    task: Task, names: Sequence[str], seconds: float, counts: Callable[[str, Trouble], bool]
) -> dict[str, list[Trouble]]:
    """Return the first trouble that counts, by node, or nothing after the time. The last look has to succeed."""
    deadline = Deadline(seconds)
    while True:
        last, began = deadline.expired, time.monotonic()
        task.limit(LOOK_SECONDS)
        try:
            seen = look(task.api, names)
        except EvictionError:
            if last:
                raise
            seen = {}
        new = {name: [each for each in own if counts(name, each)] for name, own in seen.items()}
        if last or any(new.values()):
            return {name: own for name, own in new.items() if own}
        deadline.sleep(max(INTERVAL, _RESTING * (time.monotonic() - began)))


def keys(api: Api, name: str) -> Collection[str]:
    """Return what identifies the trouble that a node has now."""
    return [each.key for each in look(api, [name])[name]]
