"""The work of ``pod_evict``: choose and rehearse first, then cordon, evict and see the pods go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from .._k8s import paths
from .._k8s.api import METADATA_ONLY
from .._k8s.deletions import await_deletions
from .._k8s.model.pod_summary import PodSummary
from .._k8s.model.scheduling import Placement
from .._k8s.model.selectors import label_query
from .._k8s.parallel import attempt_all
from .._k8s.pod_lister import PodLister
from .._k8s.selection import list_nodes, select_nodes
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._taints.node_taints import DEFAULT_TIMEOUT, incomplete, optional_count
from .._values import lenient
from .._values.errors import EvictionError, enforce
from .._values.listing import count, some
from . import model as drain
from .evicting import Evictions, blocking_budget, evict_all
from .model import Candidate, Choice


class Drain:
    """One run of the module. Whatever has been done is in every result, a failed one too."""

    def __init__(self, task: Task) -> None:
        params = task.params
        self._task = task
        self._misplaced = params["only"] == "misplaced"
        if params["degradation_allowed"] and not self._misplaced:
            raise EvictionError("invalid_option", "degradation_allowed applies to only: misplaced.")
        self._selector = label_query(params["pod_selectors"], "pod_selectors")
        self._namespaces = lenient.string_list(params["namespaces"], "namespaces")
        self._max_evictions = optional_count(params, "max_evictions")
        self._allow = lenient.string_list(params["allow"], "allow")
        timeout, grace = params["timeout"], params["grace_period"]
        self._timeout = DEFAULT_TIMEOUT if lenient.is_blank(timeout) else lenient.seconds(timeout, "timeout")
        self._grace = None if lenient.is_blank(grace) else lenient.whole_seconds(grace, "grace_period")
        if self._grace == 0:
            raise lenient.invalid("grace_period", grace, "would drop pods from the API while they run; use 1 or more")
        self._nodes = select_nodes(task.api, params)
        self._switched: dict[str, bool] = {}
        self._evicted: list[tuple[PodSummary, str]] = []
        self._skipped: list[tuple[PodSummary, str]] = []

    def run(self) -> dict[str, Any]:
        """Do the work and return the result."""
        try:
            if self._task.params["state"] == "uncordoned":
                self._set_unschedulable(False)
            else:
                self._drain()
        except EvictionError as error:
            error.details |= self._result()
            if any(self._switched.values()):
                error.message += " The nodes stay cordoned; state: uncordoned opens them again."
            raise
        return self._result()

    def _drain(self) -> None:
        choice = self._choose()
        self._rehearse(choice)
        cordon = self._task.params["cordon"]
        if not self._misplaced if cordon is None else cordon:
            self._set_unschedulable(True)
        if self._task.check_mode:
            self._evicted = choice.evict
            return
        if self._switched:
            choice = self._choose()  # Pods may have landed before the cordon did.
        deadline = Deadline(self._timeout)
        pods = [pod for pod, _ in choice.evict]
        evictions = evict_all(self._task.api, pods, deadline, self._grace)
        self._evicted = [(pod, reason) for pod, reason in choice.evict if pod.uid in evictions.accepted]
        leaving = choice.leaving + [pod for pod, _ in self._evicted]
        departures = await_deletions(self._task.api, leaving, deadline)
        slow = [pod for pod in leaving if not departures[pod.uid].gone]
        remaining = [pod.title for pod in pods if pod.uid not in evictions.accepted] + [pod.title for pod in slow]
        if remaining:
            raise _unfinished(pods, evictions, slow, self._timeout, remaining)

    def _choose(self) -> Choice:
        api = self._task.api
        lister = PodLister(api)
        candidates = [
            Candidate.of(pod, lister.reduce(pod))
            for pod in lister.pods(self._nodes, self._selector)
            if not self._namespaces or pod["metadata"]["namespace"] in self._namespaces
        ]

        @cache
        def daemon_set_exists(namespace: str, name: str) -> bool:
            return api.find(paths.resource("apps/v1", "daemonsets", name, namespace=namespace)) is not None

        if not self._misplaced:
            choice = drain.choose_all(candidates, daemon_set_exists)
        elif self._task.params["degradation_allowed"]:
            choice = drain.choose_misplaced(candidates, self._nodes, None)
        else:
            closing = self._nodes if self._task.params["cordon"] else {}
            others = [node for name, node in list_nodes(api).items() if name not in closing]
            choice = drain.choose_misplaced(candidates, self._nodes, Placement(others, lister.requested))
        self._skipped = choice.skipped
        for guard in enforce(choice.guards(self._max_evictions), self._allow):
            self._task.warn(f"Allowed {guard.code}: {guard.message}.")
        stranded = [pod.title for pod, reason in choice.skipped if reason == "no_other_node"]
        if stranded:
            self._task.warn(f"no_other_node: left {some(stranded)} in place; degradation_allowed evicts such pods.")
        return choice

    def _rehearse(self, choice: Choice) -> None:
        """Find out by a dry run, before anything changes, whether an eviction can never succeed."""
        pods = [pod for pod, _ in choice.evict]
        trial = evict_all(self._task.api, pods, Deadline(0), self._grace, dry_run=True)
        if trial.refused:
            raise _refused(pods, trial.refused, [pod.title for pod in pods])
        if self._task.check_mode and (blocked := _blocked(pods, trial.put_off)):
            self._task.warn(f"pdb: the drain would have to wait for {_by_budget(blocked)}.")

    def _set_unschedulable(self, wanted: bool) -> None:
        names = [name for name, node in self._nodes.items() if bool(node["spec"].get("unschedulable")) != wanted]

        def write(name: str) -> None:
            if not self._task.check_mode:
                patch = {"spec": {"unschedulable": wanted or None}}
                self._task.api.request("PATCH", paths.nodes(name), patch, accept=METADATA_ONLY)

        tally = attempt_all(write, names)
        self._switched = dict.fromkeys(tally.done, wanted)
        if tally.failed:
            raise incomplete(tally, "cordoned" if wanted else "uncordoned", {})

    def _result(self) -> dict[str, Any]:
        def entries(pods: Sequence[tuple[PodSummary, str]]) -> list[dict[str, str]]:
            return [{"pod": pod.title, "uid": pod.uid, "node": pod.node, "reason": reason} for pod, reason in pods]

        cordoned = [name for name, closed in self._switched.items() if closed]
        uncordoned = [name for name, closed in self._switched.items() if not closed]
        if self._task.params["state"] == "uncordoned":
            message = f"{count(len(uncordoned), 'node')} uncordoned."
        else:
            message = (
                f"{count(len(self._evicted), 'pod')} evicted from {count(len(self._nodes), 'node')}, "
                f"{len(self._skipped)} left in place; {count(len(cordoned), 'node')} cordoned."
            )
        return {
            "changed": bool(self._switched or self._evicted),
            "msg": ("Check mode: " if self._task.check_mode else "") + message,
            "cordoned": cordoned,
            "uncordoned": uncordoned,
            "evicted": entries(self._evicted),
            "left": entries(self._skipped),
            "diff": {
                "before": {"cordoned": uncordoned, "pods": [pod.title for pod, _ in self._evicted]},
                "after": {"cordoned": cordoned, "pods": []},
            },
        }


def _blocked(pods: Sequence[PodSummary], errors: Mapping[str, EvictionError]) -> dict[str, list[str]]:
    """Return the pods that a budget holds back, by the budget's namespace and name."""
    blocked: dict[str, list[str]] = {}
    for pod in pods:
        if pod.uid in errors and (budget := blocking_budget(errors[pod.uid])):
            blocked.setdefault(f"{pod.namespace}/{budget}", []).append(pod.title)
    return blocked


def _by_budget(blocked: Mapping[str, Sequence[str]]) -> str:
    return some([f"PodDisruptionBudget {name} (holding {some(pods, 3)})" for name, pods in blocked.items()])


def _refused(pods: Sequence[PodSummary], errors: Mapping[str, EvictionError], remaining: list[str]) -> EvictionError:
    failed = [pod for pod in pods if pod.uid in errors]
    cause = errors[failed[0].uid]
    code = "overlapping_pdbs" if "more than one PodDisruptionBudget" in cause.message else cause.code
    message = f"Cannot evict {some([pod.title for pod in failed])}. {cause.message}"
    return EvictionError(code, message, remaining=remaining)


def _unfinished(
    pods: Sequence[PodSummary], evictions: Evictions, slow: Sequence[PodSummary], timeout: float, remaining: list[str]
) -> EvictionError:
    blocked = _blocked(pods, evictions.put_off)
    if blocked and not evictions.refused:
        return EvictionError(
            "pdb",
            f"Gave up after {timeout:g} s of waiting for {_by_budget(blocked)}. "
            "Make room for the replacements, add replicas or relax the budget.",
            blocking_budgets=list(blocked),
            remaining=remaining,
        )
    if evictions.refused or evictions.put_off:
        return _refused(pods, evictions.refused or evictions.put_off, remaining)
    return EvictionError(
        "timeout",
        f"Evicted but still there after {timeout:g} s: {some([pod.title for pod in slow])}. "
        "Raise timeout or lower grace_period, and look for finalizers.",
        remaining=remaining,
    )
