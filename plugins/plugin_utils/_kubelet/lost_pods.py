"""Noting a node's pods before its kubelet restarts, and looking afterwards at what became of them."""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .._k8s import nodes, paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model import pod_losses
from .._k8s.model.events import KILLING
from .._k8s.model.nodes import has_condition
from .._k8s.model.pod_losses import Loss
from .._k8s.model.pods import Pod, is_finished, kubelet_uid
from .._k8s.waiting import Deadline, poll
from .._values.errors import EvictionError
from .._values.listing import count
from .events import kubelet_events
from .model import signals, supervision, volumes
from .model.thresholds import thresholds_for

#: How long the kubelet gets, once it has admitted its pods, to sync each of them. One may be stuck on a volume.
SYNC_SECONDS = 10.0
#: How long to wait for the first eviction once a threshold is breached. The kubelet looks every 10 seconds.
EVICTION_SECONDS = 25.0
#: How far a pod's status may lag behind the kubelet's event about it.
STATUS_LAG = 1.0
INTERVAL = 0.3
#: The pause between two looks at pods that take their probes' periods to come back.
PROBE_INTERVAL = 1.0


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


def after_restart(
    api: Api, noted: Noted, restarted_at: float, timeout: float, resets_probes: bool = True
) -> list[Loss]:
    """Wait until each pod is supervised and Ready as it was, and return those that the restart cost.

    ``restarted_at`` is by the node's clock. A pod that is not back in time is lost. Fails with ``pods_unverified`` if
    the kubelet lags behind and it is not known with which pod.
    """
    if not noted.pods:
        return []
    kubelet = _Kubelet(api, noted)
    if not poll(kubelet.has_reported, Deadline(timeout), INTERVAL):
        raise _unverified(timeout, kubelet.problem)
    if not kubelet.settled:
        poll(lambda: kubelet.has_reported() and kubelet.settled, Deadline(min(SYNC_SECONDS, timeout)), INTERVAL)
    behind = _Recovery(api, noted, kubelet, restarted_at, resets_probes).wait(patience(noted, timeout))
    if _is_about_to_evict(api, noted):
        lost = poll(lambda: look(api, noted, restarted_at), Deadline(min(EVICTION_SECONDS, timeout)), STATUS_LAG) or []
    else:
        lost = look(api, noted, restarted_at)
    return sorted({loss.uid: loss for loss in (*reversed(behind), *lost)}.values(), key=lambda loss: loss.pod)


def patience(noted: Noted, timeout: float) -> float:
    """How long the pods get to be as they were: what their probes take at worst, and ``timeout`` besides."""
    return timeout + supervision.seconds_needed(noted.pods)


def _unverified(seconds: float, problem: str) -> EvictionError:
    return EvictionError(
        "pods_unverified",
        f"After {seconds:g} s, nothing shows whether the restarted kubelet has kept its pods. {problem} "
        "Look at the node's pods before you go on.",
    )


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
    if suspects := {loss.uid for loss in losses if loss.reason == KILLING}:
        # The kubelet says the same of a pod that was deleted, or that finished, just after the list was read.
        # And a rejected pod stays Running until its containers have stopped, so only its other events say why.
        time.sleep(STATUS_LAG)
        losses = [loss for loss in compare(suspects) if loss.reason != KILLING or loss.uid in suspects]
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
        #: Its metrics, the syncs that they count, and the node's pods, as of its last report.
        self.metrics, self.synced = "", 0
        self.pods: list[Object] = []

    def has_reported(self) -> bool:
        """Tell whether it has admitted its pods, and the API shows no more of the noted ones alive than it has."""
        try:
            metrics = self._api.text(paths.nodes(self._noted.node, "proxy/metrics"))
            # This gauge appears with the first housekeeping, which follows the admission of every pod.
            gauges = [value for _labels, value in supervision.series(metrics, "kubelet_active_pods")]
            if not gauges:
                self.problem = "It has not taken up its pods."
                return False
            self.metrics, self.pods = metrics, nodes.pods_on(self._api, self._noted.node)
        except ApiError as error:
            self.problem = error.message
            return False
        active, alive = sum(gauges), pod_losses.at_stake(self.pods)
        # A first sync is counted under the last thing that asked for it, such as the arrival of a mirror pod.
        syncs = supervision.series(metrics, "kubelet_pod_worker_duration_seconds_count")
        self.synced = sum(value for labels, value in syncs if labels["operation_type"] in ("create", "update", "sync"))
        kept = {kubelet_uid(pod) for pod in self._noted.pods} & {kubelet_uid(pod) for pod in alive}
        running = [pod for pod in alive if kubelet_uid(pod) in kept and pod["status"].get("phase") == "Running"]
        self.settled = len(alive) <= active and self.synced >= len(running)
        self.problem = f"It runs {count(active, 'pod')}, and has not said which of the {len(kept)} it has dropped."
        return len(kept) <= active


class _Recovery:
    """The wait for a kubelet that has admitted its pods to mount their volumes and to run their probes."""

    def __init__(self, api: Api, noted: Noted, kubelet: _Kubelet, restarted_at: float, resets_probes: bool) -> None:
        self._api, self._noted, self._kubelet = api, noted, kubelet
        self._restarted_at, self._resets_probes = restarted_at, resets_probes
        self._behind: list[Loss] = []
        self._problem = ""
        self._looks = 0

    def wait(self, seconds: float) -> list[Loss]:
        """Return the pods that are not as they were in the end, the likeliest cause first."""
        if not poll(self._is_over, Deadline(seconds), PROBE_INTERVAL) and not self._behind:
            raise _unverified(seconds, self._problem)
        return self._behind

    def _is_over(self) -> bool:
        self._behind, self._looks = [], self._looks + 1
        if self._looks > 1 and not self._kubelet.has_reported():
            self._problem = self._kubelet.problem
            return False
        try:
            return self._compare()
        except ApiError as error:
            self._problem = error.message
            return False

    def _compare(self) -> bool:
        api, kubelet = self._api, self._kubelet
        pairs = supervision.undisturbed(self._noted.pods, kubelet.pods)
        pods = [before for before, _after in pairs]
        pending = supervision.mounts_pending(kubelet.metrics)
        unprobed: list[Loss] = []
        if wanted := supervision.awaited(pods) if self._resets_probes else []:
            results = api.text(paths.nodes(self._noted.node, "proxy/metrics/probes"))
            if not (unprobed := list(supervision.unprobed(wanted, results))):
                time.sleep(STATUS_LAG)  # A probe's first run resets the status, which the API has yet to show.
                pairs = supervision.undisturbed(pods, nodes.pods_on(api, self._noted.node))
        unmounted = self._unmounted(pods, pending)
        self._behind = [*(loss for loss, _is_final in unmounted), *unprobed, *supervision.unready(pairs)]
        if self._behind:
            return {loss.uid for loss in self._behind} <= {loss.uid for loss, is_final in unmounted if is_final}
        if kubelet.synced < len(pods):
            self._problem = f"It has synced only {kubelet.synced} of {count(len(pods), 'running pod')}."
            return False
        # A pod that has yet to start may be waiting for its own volumes. Those of the others get time to be reported.
        uids = set(map(kubelet_uid, pods))
        others = volumes.mounted(pod for pod in kubelet.pods if kubelet_uid(pod) not in uids and not is_finished(pod))
        self._problem = f"It has yet to mount {count(pending, 'volume')}."
        return not pending or not pods or (pending <= len(others) and self._looks > 2)

    def _unmounted(self, pods: Sequence[Pod], pending: int) -> list[tuple[Loss, bool]]:
        """A claim that the kubelet cannot resolve is not among the pending mounts, so only an event shows it."""
        suspects = [each.pod for each in volumes.mounted(pods) if pending or each.claim]
        queries = [(pod["metadata"]["namespace"], f"reason={volumes.FAILED_MOUNT}") for pod in suspects]
        events = kubelet_events(self._api, queries, self._restarted_at) if queries else []
        # The node's clock has run about as long since the restart as ours has since the pods were noted.
        now = self._restarted_at + time.time() - self._noted.at
        return list(supervision.unmounted(suspects, events, pending, now))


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
    return kubelet_events(api, queries, since)
