"""Noting a node's pods before its kubelet restarts, and looking afterwards at what became of them."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from .._k8s import nodes, paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model import pod_losses
from .._k8s.model import pods as facts
from .._k8s.model.pod_losses import Loss
from .._k8s.model.pods import Pod, kubelet_uid
from .._k8s.parallel import run_all
from .._k8s.waiting import Deadline, poll
from .._values.errors import EvictionError
from .._values.timestamps import epoch_seconds

#: How long the kubelet gets, once it has admitted its pods, to sync each of them and to report those that it rejected.
SYNC_SECONDS = 10.0


@dataclass(frozen=True)
class Noted:
    """The pods that a node had at the time ``at``, and the resourceVersion of that list."""

    node: str
    pods: list[Pod]
    version: str
    at: float


def note(api: Api, node: str) -> Noted:
    """Note the node's pods. Call it as late as possible before the restart."""
    at, pages = time.time(), list(api.pages(paths.pods(), nodes.on_node(node)))
    pods = pod_losses.at_stake(pod for page in pages for pod in page["items"])
    return Noted(node, pods, pages[0].get("metadata", {}).get("resourceVersion", ""), at)


def after_restart(api: Api, noted: Noted, restarted_at: float, timeout: float) -> list[Loss]:
    """Wait until the restarted kubelet has dealt with its pods, and return those that the restart cost.

    ``restarted_at`` is by the node's clock. Fails with ``pods_unverified`` if the kubelet does not get that far.
    """
    if not noted.pods:
        return []
    problems = ["It has not taken up its pods."]

    def admitted() -> _Progress | None:
        try:
            return _progress(api, noted.node)
        except ApiError as error:
            problems.append(error.message)
            return None

    deadline = Deadline(timeout)
    if not poll(admitted, deadline, 0.3):
        raise EvictionError(
            "pods_unverified",
            f"After {timeout:g} s, nothing shows whether the restarted kubelet has kept its pods. {problems[-1]} "
            "Look at the node's pods before you go on.",
        )

    def reported() -> bool:
        progress = admitted()
        if progress is None or progress.synced < min(progress.active, len(noted.pods)):
            return False
        return sum(not facts.is_finished(pod) for pod in nodes.pods_on(api, noted.node)) <= progress.active

    poll(reported, Deadline(min(SYNC_SECONDS, timeout)), 0.3)
    return look(api, noted, restarted_at)


def look(api: Api, noted: Noted, since: float | None = None, api_evictions: bool = False) -> list[Loss]:
    """Return the pods lost so far, without waiting. Events from before ``since`` do not count."""
    if not noted.pods:
        return []
    after = {kubelet_uid(pod): pod for pod in nodes.pods_on(api, noted.node)}
    disturbed = [pod for pod in noted.pods if pod_losses.disturbed(pod, after.get(kubelet_uid(pod)))]
    if any(kubelet_uid(pod) not in after for pod in noted.pods):
        after = {**_deleted(api, noted), **after}
    events = _events(api, noted.pods, disturbed, noted.at if since is None else since)
    taints = nodes.get_node(api, noted.node)["spec"].get("taints") or () if disturbed else ()
    return pod_losses.lost(noted.pods, after.values(), events, taints, api_evictions)


def failure(losses: Sequence[Loss]) -> EvictionError:
    """Return the error ``pods_lost``, which names the pods and carries them as ``lost_pods``."""
    return EvictionError(
        "pods_lost",
        f"The restart of the kubelet cost {pod_losses.describe(losses)}.",
        lost_pods=[loss.as_dict() for loss in losses],
    )


@dataclass(frozen=True)
class _Progress:
    """How many pods the kubelet has admitted and not seen finish, and how many it has synced once."""

    active: int
    synced: int


def _progress(api: Api, node: str) -> _Progress | None:
    """None until the kubelet's first housekeeping, which follows the admission of every pod that it was given."""
    metrics = api.text(paths.nodes(node, "proxy/metrics"))
    active = re.findall(r"^kubelet_active_pods\{.*\} (\S+)$", metrics, re.MULTILINE)
    synced = re.findall(r'^kubelet_pod_worker_duration_seconds_count\{.*"create".*\} (\S+)$', metrics, re.MULTILINE)
    return _Progress(*(int(sum(map(float, found))) for found in (active, synced))) if active else None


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
