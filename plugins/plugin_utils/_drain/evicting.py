"""The Eviction API for many pods at once: ask for all, then ask again for those that were put off."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._k8s import paths
from .._k8s.api import DRY_RUN, Api, ApiError, pause
from .._k8s.model.blockers import Refusal
from .._k8s.model.pod_summary import PodSummary
from .._k8s.parallel import attempt_all
from .._k8s.waiting import Deadline
from .._values.errors import EvictionError

_LONGEST_PAUSE = 5.0


@dataclass
class Evictions:
    """Pods by UID: those whose eviction was accepted, those put off for now, and those refused for good."""

    accepted: set[str] = field(default_factory=set)
    put_off: dict[str, EvictionError] = field(default_factory=dict)
    refused: dict[str, EvictionError] = field(default_factory=dict)


def evict_all(
    api: Api,
    pods: Sequence[PodSummary],
    deadline: Deadline,
    grace_period: int | None,
    *,
    dry_run: bool = False,
    evicted: Callable[[list[PodSummary]], None] = lambda _pods: None,
) -> Evictions:
    """Evict the pods, retrying until the deadline. A dry run spends no budget, and does not wait for one.

    After each round, ``evicted`` gets the pods that it took, without those that had gone by themselves.
    """
    by_uid = {pod.uid: pod for pod in pods}
    options = {} if grace_period is None else {"gracePeriodSeconds": grace_period}
    evictions, waiting, rounds = Evictions(), list(by_uid), 0
    while True:
        last = deadline.expired
        tally = attempt_all(lambda uid: _evict(api, by_uid[uid], options, dry_run), waiting, give_up_after=None)
        evictions.accepted.update(tally.done)
        evicted([by_uid[uid] for uid, was_there in tally.done.items() if was_there])
        evictions.refused.update({uid: error for uid, error in tally.failed.items() if not _may_pass(error)})
        evictions.put_off = {uid: error for uid, error in tally.failed.items() if _may_pass(error)}
        waiting = list(evictions.put_off)
        if not waiting or last or dry_run:
            return evictions
        rounds += 1
        deadline.sleep(pause(rounds + 2, _LONGEST_PAUSE))


def refusal_of(error: EvictionError) -> Refusal:
    """Read a failed eviction."""
    named = (
        re.match(r"The disruption budget (\S+)", cause.get("message", ""))
        for cause in _causes(error)
        if cause.get("reason") == "DisruptionBudget"
    )
    said = error.said if isinstance(error, ApiError) else ""
    return Refusal(said, error.message, next((each[1] for each in named if each), None))


def _evict(api: Api, pod: PodSummary, options: dict[str, int], dry_run: bool) -> bool:
    # A webhook is told of a dry run only through the query, and the body keeps it one if a proxy drops that.
    body = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod.name, "namespace": pod.namespace},
        "deleteOptions": {**options, **({"dryRun": ["All"]} if dry_run else {}), "preconditions": {"uid": pod.uid}},
    }
    path = paths.pods(pod.namespace, pod.name, "eviction")
    try:
        api.request("POST", path, body, query=DRY_RUN if dry_run else None, attempts=1)
    except ApiError as error:
        # A conflict is either a replacement under the same name or a busy budget, and a webhook may answer 404.
        in_doubt = error.status == 409 or (error.status == 404 and refusal_of(error).by_admission)
        if not (_is_gone(api, pod) if in_doubt else error.status == 404):
            raise
        return False
    return True


def _is_gone(api: Api, pod: PodSummary) -> bool:
    found = api.items(paths.pods(pod.namespace), {"fieldSelector": f"metadata.name={pod.name}"})
    return all(other["metadata"]["uid"] != pod.uid for other in found)


def _may_pass(error: EvictionError) -> bool:
    if not isinstance(error, ApiError) or refusal_of(error).overlapping:
        return False
    leaving = any(cause.get("reason") == "NamespaceTerminating" for cause in _causes(error))
    # A webhook from before admissionregistration.k8s.io/v1 may turn away every dry run, and yet allow the eviction.
    refuses_dry_runs = "does not support dry run" in error.said
    return leaving or refuses_dry_runs or error.status in (0, 404, 409, 429) or error.status >= 500


def _causes(error: EvictionError) -> list[dict[str, Any]]:
    body = error.body if isinstance(error, ApiError) else {}
    return list((body.get("details") or {}).get("causes") or ())
