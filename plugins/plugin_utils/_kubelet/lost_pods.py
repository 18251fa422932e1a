"""Noting a node's pods before its kubelet restarts, and looking afterwards at what became of them."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .._k8s import nodes, paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model import pod_losses
from .._k8s.model.nodes import has_condition
from .._k8s.model.pod_losses import Loss
from .._k8s.model.pods import Pod, kubelet_uid
from .._k8s.parallel import run_all
from .._k8s.waiting import Deadline, poll
from .._values.errors import EvictionError
from .._values.listing import count
from .._values.timestamps import epoch_seconds
from .model import signals
from .model.thresholds import thresholds_for

#: How long the kubelet gets, once it has admitted its pods, to sync each of them. One may be stuck on a volume.
SYNC_SECONDS = 10.0
#: How long to wait for the first eviction once a threshold is breached. The kubelet looks every 10 seconds.
EVICTION_SECONDS = 25.0
#: How far a pod's status may lag behind the kubelet's event about it.
STATUS_LAG = 1.0
INTERVAL = 0.3


@dataclass(frozen=True)
class Noted:
    """The pods that a node had at the time ``at``, the resourceVersion of that list, and the node's pressures."""

    node: str
    pods: list[Pod]
    version: str
    at: float
    pressures: frozenset[str] = frozenset()


def note(api: Api, node: str) -> Noted:
    """Note the node's pods. Call it as late as possible before the restart."""
    at, pages = time.time(), list(api.pages(paths.pods(), nodes.on_node(node)))
    pods = pod_losses.at_stake(pod for page in pages for pod in page["items"])
    found = nodes.get_node(api, node) if pods else {}
    pressures = frozenset(name for name in signals.CONDITIONS.values() if found and has_condition(found, name))
    return Noted(node, pods, pages[0].get("metadata", {}).get("resourceVersion", ""), at, pressures)


def after_restart(api: Api, noted: Noted, restarted_at: float, timeout: float) -> list[Loss]:
    """Wait until the restarted kubelet has dealt with its pods, and return those that the restart cost.

    ``restarted_at`` is by the node's clock. Fails with ``pods_unverified`` if the kubelet does not get that far.
    """
    if not noted.pods:
        return []
    kubelet = _Kubelet(api, noted)
    if not poll(kubelet.has_reported, Deadline(timeout), INTERVAL):
        raise EvictionError(
            "pods_unverified",
            f"After {timeout:g} s, nothing shows whether the restarted kubelet has kept its pods. {kubelet.problem} "
            "Look at the node's pods before you go on.",
        )
    if not kubelet.settled:
        poll(lambda: kubelet.has_reported() and kubelet.settled, Deadline(min(SYNC_SECONDS, timeout)), INTERVAL)
    if _is_about_to_evict(api, noted):
        return poll(lambda: look(api, noted, restarted_at), Deadline(min(EVICTION_SECONDS, timeout)), STATUS_LAG) or []
    return look(api, noted, restarted_at)


def look(api: Api, noted: Noted, since: float | None = None, api_evictions: bool = False) -> list[Loss]:
    """Return the pods lost so far. What happened before ``since``, or else before they were noted, does not count."""
    began = noted.at if since is None else since

    def compare(suspects: Collection[str] = ()) -> list[Loss]:
        after = {kubelet_uid(pod): pod for pod in nodes.pods_on(api, noted.node)}
        disturbed = [
            pod
            for pod in noted.pods
            if pod["metadata"]["uid"] in suspects or pod_losses.disturbed(pod, after.get(kubelet_uid(pod)))
        ]
        if any(kubelet_uid(pod) not in after for pod in noted.pods):
            after = {**_deleted(api, noted), **after}
        events = _events(api, noted.pods, disturbed, began)
        taints = nodes.get_node(api, noted.node)["spec"].get("taints") or () if disturbed else ()
        return pod_losses.lost(noted.pods, after.values(), events, taints, api_evictions, began)

    losses = compare() if noted.pods else []
    if suspects := {loss.uid for loss in losses if loss.reason == pod_losses.KILLING}:
        # The kubelet says the same of a pod that was deleted, or that finished, just after the list was read.
        # And a rejected pod stays Running until its containers have stopped, so only its other events say why.
        time.sleep(STATUS_LAG)
        losses = [loss for loss in compare(suspects) if loss.reason != pod_losses.KILLING or loss.uid in suspects]
    return losses


def failure(losses: Sequence[Loss]) -> EvictionError:
    """Return the error ``pods_lost``, which names the pods and carries them as ``lost_pods``."""
    return EvictionError(
        "pods_lost",
        f"The restart of the kubelet cost {pod_losses.describe(losses)}.",
        lost_pods=[loss.as_dict() for loss in losses],
    )


class _Kubelet:
    """How far a restarted kubelet has got with its pods. Their statuses do not show it: most never change."""

    def __init__(self, api: Api, noted: Noted) -> None:
        self._api, self._noted = api, noted
        self.problem = ""
        #: Whether it has also synced the pods, and the API agrees with it on those that came meanwhile.
        self.settled = False

    def has_reported(self) -> bool:
        """Tell whether it has admitted its pods, and the API shows no more of the noted ones alive than it has."""
        try:
            metrics = self._api.text(paths.nodes(self._noted.node, "proxy/metrics"))
            # This gauge appears with the first housekeeping, which follows the admission of every pod.
            active = _total(metrics, r"kubelet_active_pods\{.*\}")
            if active is None:
                self.problem = "It has not taken up its pods."
                return False
            alive = pod_losses.at_stake(nodes.pods_on(self._api, self._noted.node))
        except ApiError as error:
            self.problem = error.message
            return False
        # A first sync is counted under the last thing that asked for it, such as the arrival of a mirror pod.
        synced = _total(metrics, r'kubelet_pod_worker_duration_seconds_count\{.*"(?:create|update|sync)".*\}') or 0
        kept = {kubelet_uid(pod) for pod in self._noted.pods} & {kubelet_uid(pod) for pod in alive}
        running = [pod for pod in alive if kubelet_uid(pod) in kept and pod["status"].get("phase") == "Running"]
        self.settled = len(alive) <= active and synced >= len(running)
        self.problem = f"It runs {count(active, 'pod')}, and has not said which of the {len(kept)} it has dropped."
        return len(kept) <= active


def _total(metrics: str, series: str) -> int | None:
    values = re.findall(rf"^{series} (\S+)$", metrics, re.MULTILINE)
    return int(sum(map(float, values))) if values else None


def _is_about_to_evict(api: Api, noted: Noted) -> bool:
    """Tell whether the node has come under a pressure that it was not under, on which the kubelet will act soon."""
    try:
        running, summary = (read(api, noted.node, 1) for read in (nodes.configz, nodes.stats_summary))
    except ApiError:
        return False
    observed = signals.observe(summary)
    return any(
        figures.available < threshold.amount and threshold.grace_period < EVICTION_SECONDS / 2
        for signal, figures in observed.items()
        if signals.CONDITIONS[signal] not in noted.pressures
        for threshold in thresholds_for(signal, running, observed)
    )


def _deleted(api: Api, noted: Noted) -> dict[str, Object]:
    """The last state of the pods deleted since they were noted, as far as the API server still tells it.

    A DaemonSet or a StatefulSet deletes a failed pod at once, and the reason with it.
    """
    query = {**nodes.on_node(noted.node), "watch": "true", "resourceVersion": noted.version, "timeoutSeconds": 1}
    try:
        changes = [json.loads(line) for line in api.text(paths.pods(), query).split("\n") if line]
    except ApiError as error:
        if error.status not in (403, 410):
            raise
        return {}
    return {kubelet_uid(change["object"]): change["object"] for change in changes if change["type"] == "DELETED"}


def _events(api: Api, pods: Sequence[Pod], disturbed: Sequence[Pod], since: float) -> list[Object]:
    """All that the kubelet said of the disturbed pods, and which containers of the others it has begun to kill."""
    queries = {(pod["metadata"]["namespace"], "reason=Killing") for pod in pods}
    queries |= {(pod["metadata"]["namespace"], f"involvedObject.uid={kubelet_uid(pod)}") for pod in disturbed}

    def read(query: tuple[str, str]) -> list[Object]:
        path = paths.resource("v1", "events", namespace=query[0])
        try:
            return list(api.items(path, {"fieldSelector": f"source=kubelet,{query[1]}"}))
        except ApiError as error:
            if error.status != 403:
                raise
            return []

    found = (event for events in run_all(read, sorted(queries)).values() for event in events)
    return [
        event for event in found if event.get("lastTimestamp") and epoch_seconds(event["lastTimestamp"]) >= int(since)
    ]
