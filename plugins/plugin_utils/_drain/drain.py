"""The work of ``pod_evict``: choose and check first, then cordon, evict and see the pods go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

from .. import _option_types as option_types
from .._k8s import paths
from .._k8s.api import ApiError
from .._k8s.deletions import await_deletions
from .._k8s.model import blockers, cordons, scheduling
from .._k8s.model.blockers import Blocker
from .._k8s.model.evictors import DRAINED
from .._k8s.model.nodes import has_condition
from .._k8s.model.pod_summary import PodSummary
from .._k8s.model.scheduling import Placement, Replacement
from .._k8s.model.selectors import label_query
from .._k8s.parallel import attempt_all
from .._k8s.pod_lister import PodLister, violated_budgets
from .._k8s.recorder import Recorder
from .._k8s.removals import foresee_replacements, gather_evidence
from .._k8s.selection import SELECTION, SELECTORS, list_nodes, named_nodes, select_nodes
from .._k8s.task import Task
from .._k8s.waiting import poll
from .._taints.node_taints import incomplete
from .._taints.options import optional_count, timeout_of
from .._values import lenient
from .._values.errors import EvictionError, enforce
from .._values.listing import count, some
from . import cordon, model
from .evicting import Evictions, evict_all, refusal_of
from .model import Candidate, Choice

ARGUMENT_SPEC: dict[str, Any] = {
    **SELECTION,
    "pod_selectors": SELECTORS,
    "namespaces": option_types.names(),
    "only": {"type": "str", "choices": ["all", "misplaced"], "default": "all"},
    "degradation_allowed": {"type": "bool", "default": False},
    "cordon": {"type": "bool"},
    "cordon_owner": {"type": "str"},
    "state": {"type": "str", "choices": ["evicted", "uncordoned"], "default": "evicted"},
    "max_evictions": option_types.integer(),
    "grace_period": option_types.text(),
    "timeout": option_types.text(),
    "allow": option_types.some_of(model.GUARDS),
}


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
        self._allow = lenient.codes(params["allow"], "allow", model.GUARDS)
        self._cordon = not self._misplaced if params["cordon"] is None else params["cordon"]
        owner = params["cordon_owner"]
        self._owner = None if lenient.is_blank(owner) else lenient.text(owner, "cordon_owner")
        self._deadline = task.limit(timeout_of(params))
        grace = params["grace_period"]
        self._grace = None if lenient.is_blank(grace) else lenient.whole_seconds(grace, "grace_period")
        if self._grace == 0:
            raise lenient.invalid("grace_period", grace, "would drop pods from the API while they run; use 1 or more")
        self._nodes = select_nodes(task.api, params)
        self._switched: dict[str, bool] = {}
        self._evicted: list[tuple[PodSummary, str]] = []
        self._skipped: list[tuple[PodSummary, str]] = []
        self._replacements: list[Replacement] = []
        self._blockers: list[Blocker] = []
        self._arrived: list[tuple[PodSummary, str]] = []
        self._remarks: list[str] = []

    def run(self) -> dict[str, Any]:
        """Do the work and return the result."""
        try:
            if self._task.params["state"] == "uncordoned":
                self._await_own_nodes()
                self._set_unschedulable(False)
            else:
                self._drain()
        except EvictionError as error:
            error.details |= self._result()
            # A run that cordons under an owner's name says itself what becomes of the cordon.
            if any(self._switched.values()) and not (self._owner and self._task.prefix):
                advice = f"The nodes stay cordoned; {self._task.prefix}state: uncordoned opens them again."
                raise EvictionError(error.code, f"{error.message} {advice}", **error.details) from None
            raise
        return self._result()

    def _drain(self) -> None:
        lister = PodLister(self._task.api)
        candidates = self._candidates(lister)
        self._remark_on_filters(candidates)
        choice = self._choose(candidates, lister)
        self._foresee(choice, lister)
        self._foresee_stall()
        self._check_evictions(choice.pods)
        if self._cordon:
            self._set_unschedulable(True)
        if self._task.check_mode:
            self._evicted = choice.evict
            return
        if self._switched:  # Pods may have landed before the cordon did.
            foreseen, lister = {pod.uid for pod in choice.pods}, PodLister(self._task.api)
            choice = self._choose(self._candidates(lister), lister)
            if foreseen != {pod.uid for pod in choice.pods}:
                self._foresee(choice, lister)
        record = partial(self._record, Recorder(self._task), {pod.uid: reason for pod, reason in choice.evict})
        evictions = evict_all(self._task.api, choice.pods, self._deadline, self._grace, evicted=record)
        self._evicted = [(pod, reason) for pod, reason in choice.evict if pod.uid in evictions.accepted]
        leaving = choice.leaving + [pod for pod, _reason in self._evicted]
        departures = await_deletions(self._task.api, leaving, self._deadline)
        remaining = [pod for pod in choice.pods if pod.uid not in evictions.accepted]
        remaining += [pod for pod in leaving if not departures[pod.uid].gone]
        if remaining:
            raise self._unfinished(remaining, evictions)
        if leaving and not self._misplaced:
            self._look_for_arrivals()

    def _record(self, recorder: Recorder, reasons: Mapping[str, str], pods: Sequence[PodSummary]) -> None:
        """The Eviction API leaves no trace once a pod is gone."""

        def deed(pod: PodSummary) -> str:
            if self._misplaced:
                return f"evicted the pod, as node {pod.node} no longer matches it ({reasons[pod.uid]})"
            return f"evicted the pod to drain node {pod.node}{f' for {self._owner}' if self._owner else ''}"

        recorder.record(DRAINED, [(pod, deed(pod)) for pod in pods if not pod.finished])

    def _candidates(self, lister: PodLister) -> list[Candidate]:
        return [
            Candidate.of(pod, lister.reduce(pod))
            for pod in lister.pods(self._nodes, self._selector)
            if not self._namespaces or pod["metadata"]["namespace"] in self._namespaces
        ]

    def _remark_on_filters(self, candidates: Sequence[Candidate]) -> None:
        """A second run finds no pods either, so a filter that matches none cannot be an error."""
        empty = sorted(set(self._namespaces) - {each.pod.namespace for each in candidates})
        if empty or (self._selector and not candidates):
            where = f" in namespace {some(empty)}" if empty else ""
            labels = f" with the labels {self._selector}" if self._selector else ""
            self._remark("no_pods_matched", f"The nodes have no pod{where}{labels}; check the spelling.")

    def _choose(self, candidates: Sequence[Candidate], lister: PodLister) -> Choice:
        if not self._misplaced:
            choice = self._choose_all(candidates)
        elif self._task.params["degradation_allowed"]:
            choice = model.choose_misplaced(candidates, self._nodes, None)
        else:
            closing = self._nodes if self._cordon else {}
            others = [node for name, node in list_nodes(self._task.api).items() if name not in closing]
            choice = model.choose_misplaced(candidates, self._nodes, Placement(others, lister.requested))
        self._skipped = choice.skipped
        for guard in enforce(choice.guards(self._max_evictions), self._allow, self._task.prefix):
            self._task.warn(f"Allowed {guard.code}: {guard.message}.")
        stranded = [pod.title for pod, reason in choice.skipped if reason == "no_other_node"]
        if stranded:
            self._task.warn(f"no_other_node: left {some(stranded)} in place; degradation_allowed evicts such pods.")
        return choice

    def _choose_all(self, candidates: Sequence[Candidate]) -> Choice:
        @cache
        def daemon_set_exists(namespace: str, name: str) -> bool:
            return self._task.api.find(paths.resource("apps/v1", "daemonsets", name, namespace=namespace)) is not None

        return model.choose_all(candidates, daemon_set_exists)

    def _foresee(self, choice: Choice, lister: PodLister) -> None:
        planned = {name: {"unschedulable": True} for name in self._nodes if self._cordon}
        removed = choice.pods + choice.leaving
        self._replacements = foresee_replacements(self._task, lister, removed, planned) or []
        names = sorted({pod.node for pod in removed if not pod.finished})
        if down := [cause for name in names if (cause := blockers.node_down(self._nodes[name]))]:
            others = f" Of the chosen nodes, {len(down)} are not Ready." if down[1:] else ""
            self._task.warn(f"{down[0].code}: {down[0].message}{others}")

    def _foresee_stall(self) -> None:
        """A dry run spends no budget, so it cannot show one that closes for good when replacements stay Pending."""
        stranded = [each.pod for each in self._replacements if each.outcome == "nowhere"]
        try:
            budgets = [each for each in violated_budgets(self._task.api, stranded) if each.allowed]
        except ApiError as error:
            if error.status != 403:
                raise
            return
        if budgets:
            self._task.warn(
                f"drain_will_stall: PodDisruptionBudget {some(budgets)} will close and stay closed, "
                "as the replacements fit on no node. Make room for them first."
            )

    def _check_evictions(self, pods: Sequence[PodSummary]) -> None:
        """Find out by a dry run, before anything changes, whether an eviction can never succeed."""
        trial = evict_all(self._task.api, pods, self._deadline, self._grace, dry_run=True)
        if trial.refused:
            self._explain([pod for pod in pods if pod.uid in trial.refused], trial)
            message = f"Cannot evict {blockers.describe(self._blockers)}"
            raise EvictionError(_code(trial), message, remaining=[pod.title for pod in pods])
        if self._task.check_mode and trial.put_off:
            self._explain([pod for pod in pods if pod.uid in trial.put_off], trial)
            self._remark(
                "pdb" if _budgets(pods, trial) else "eviction_put_off",
                f"The drain would have to wait for {blockers.describe(self._blockers)}",
            )

    def _unfinished(self, remaining: Sequence[PodSummary], evictions: Evictions) -> EvictionError:
        self._explain(remaining, evictions)
        budgets = [] if evictions.refused else _budgets(remaining, evictions)
        return EvictionError(
            "pdb" if budgets else _code(evictions),
            f"{count(len(remaining), 'pod')} had not gone after {self._deadline.elapsed:.0f} s. "
            f"{blockers.describe(self._blockers)}",
            remaining=[pod.title for pod in remaining],
            **({"blocking_budgets": budgets} if budgets else {}),
        )

    def _explain(self, pods: Sequence[PodSummary], evictions: Evictions) -> None:
        errors, evidence = evictions.put_off | evictions.refused, gather_evidence(self._task.api, pods)

        def cause_of(pod: PodSummary) -> blockers.Cause:
            if pod.uid in errors:
                return blockers.why_refused(pod, refusal_of(errors[pod.uid]), evidence)
            return blockers.why_terminating(pod, evidence)

        self._blockers = blockers.group(pods, cause_of)

    def _look_for_arrivals(self) -> None:
        """No forecast is complete, so see whether the nodes really are empty."""
        found = self._choose_all(self._candidates(PodLister(self._task.api))).pods
        self._arrived = [(pod, "arrived") for pod in found if not pod.finished]
        if self._arrived:
            names = some([f"{pod.title} on {pod.node}" for pod, _reason in self._arrived])
            self._remark("pods_arrived", f"The nodes are not empty, as new pods have landed: {names}.")

    def _remark(self, code: str, message: str) -> None:
        """Say something both in a warning and in the result's message."""
        self._remarks.append(message)
        self._task.warn(f"{code}: {message}")

    def _await_own_nodes(self) -> None:
        """An owner has worked on its nodes, and must not go on to the next while these are down."""
        down = [name for name, node in self._nodes.items() if self._owner and cordons.claimant(node) == self._owner]

        def all_ready() -> bool:
            down[:] = [
                name for name, node in named_nodes(self._task.api, down).items() if not has_condition(node, "Ready")
            ]
            return not down

        if down and not self._task.check_mode and not poll(all_ready, self._deadline, 2):
            message = (
                f"After {self._deadline.seconds:g} s these nodes are not Ready, so all stay cordoned: {some(down)}."
            )
            raise EvictionError("node_not_ready", f"{message} Repair them, and run this again.")

    def _set_unschedulable(self, wanted: bool) -> None:
        def write(name: str) -> bool:
            return cordon.switch(self._task.api, self._nodes[name], wanted, self._owner, self._task.check_mode)

        names = [name for name, node in self._nodes.items() if self._owner or cordons.patch(node, wanted, None)]
        tally = attempt_all(write, names)
        self._switched = {name: wanted for name, switched in tally.done.items() if switched}
        if tally.failed:
            raise incomplete(tally, "cordoned" if wanted else "uncordoned", {})

    def _result(self) -> dict[str, Any]:
        def entries(pods: Sequence[tuple[PodSummary, str]]) -> list[dict[str, str]]:
            return [{"pod": pod.title, "uid": pod.uid, "node": pod.node, "reason": reason} for pod, reason in pods]

        cordoned = [name for name, closed in self._switched.items() if closed]
        uncordoned = [name for name, closed in self._switched.items() if not closed]
        if self._task.params["state"] == "uncordoned":
            closed = [name for name, node in self._nodes.items() if node["spec"].get("unschedulable")]
            kept = [name for name in closed if self._owner and name not in uncordoned]
            message = f"{count(len(uncordoned), 'node')} uncordoned."
            message += f" Still cordoned: {some(kept)}." if kept else ""
        else:
            message = (
                f"{count(len(self._evicted), 'pod')} evicted from {count(len(self._nodes), 'node')}, "
                f"{len(self._skipped)} left in place; {count(len(cordoned), 'node')} cordoned."
                f"{scheduling.sentence(self._replacements)}"
            )
        return {
            "changed": bool(self._switched or self._evicted),
            "msg": ("Check mode: " if self._task.check_mode else "") + " ".join([message, *self._remarks]),
            "cordoned": cordoned,
            "uncordoned": uncordoned,
            "evicted": entries(self._evicted),
            "left": entries(self._skipped),
            "arrived": entries(self._arrived),
            "replacements": [each.as_dict() for each in self._replacements],
            "blockers": [each.as_dict() for each in self._blockers],
            "diff": {
                "before": {"cordoned": uncordoned, "pods": [pod.title for pod, _reason in self._evicted]},
                "after": {"cordoned": cordoned, "pods": []},
            },
        }


def _budgets(pods: Sequence[PodSummary], evictions: Evictions) -> list[str]:
    """Return the budgets that hold pods back, by namespace and name."""
    named = ((pod, refusal_of(evictions.put_off[pod.uid]).budget) for pod in pods if pod.uid in evictions.put_off)
    return list(dict.fromkeys(f"{pod.namespace}/{budget}" for pod, budget in named if budget))


def _code(evictions: Evictions) -> str:
    """The code of the first failed eviction. If none failed, pods were only slow to stop."""
    for error in (evictions.refused or evictions.put_off).values():
        return "overlapping_pdbs" if refusal_of(error).overlapping else error.code
    return "timeout"
