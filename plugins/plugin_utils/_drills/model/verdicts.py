"""What became of a probe pod, and whether that is what a drill expected.

Only the cluster's own record counts as an eviction. A pod that is merely gone, or whose
container died, gets another outcome, and no other outcome passes a drill.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import verdicts
from ..._values.errors import Finding

STARTING, RUNNING, EVICTED = "starting", "running", "evicted"

#: A probe's outcome by the cause of its termination. Any other cause is something that is no evictor.
_OUTCOMES = {
    **dict.fromkeys(("node_pressure", "storage_limit", "taint", "api"), EVICTED),
    "admission": "not_admitted",
    "preemption": "preempted",
    "deadline": "expired",
}
_IMAGE_TROUBLE = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError")
_SIGNALLED = (verdicts.SIGKILL, verdicts.SIGTERM)

#: For each end that is not an eviction: the drill's failure code, and what to tell the user.
_MISHAPS = {
    "oom_killed": ("oom_killed", "was killed by the kernel for lack of memory, which is not an eviction"),
    "restarted": ("probe_restarted", "had a container restarted, which is not an eviction"),
    "crashed": ("probe_crashed", "crashed, which is not an eviction"),
    "preempted": ("probe_preempted", "was preempted for another pod, which is not an eviction"),
    "deleted": ("probe_deleted", "was deleted or stopped by something that is no evictor"),
    "expired": ("probe_expired", "reached the end of its own lifetime"),
    "not_admitted": ("probe_not_admitted", "was not admitted by the kubelet"),
    "image_missing": ("image_missing", "cannot get its image; set image to a busybox that the node can pull"),
    STARTING: ("probe_not_started", "did not start in time; on a slow node, raise start_timeout"),
}


@dataclass(frozen=True)
class Fate:
    """The state of one probe. ``disruption`` is the reason of its DisruptionTarget condition."""

    outcome: str
    reason: str = ""
    message: str = ""
    disruption: str = ""

    @property
    def ended(self) -> bool:
        """Whether the probe is past starting and running."""
        return self.outcome not in (STARTING, RUNNING)

    @property
    def explanation(self) -> str:
        """The cluster's words, in brackets after a space; empty if it gave none."""
        said = ": ".join(filter(None, (self.disruption or self.reason, " ".join(self.message.split()).rstrip("."))))
        return f" ({said})" if said else ""


@dataclass(frozen=True)
class Cause:
    """The trace that the evictor under test leaves: a DisruptionTarget reason and words in the message."""

    name: str
    disruption: str = ""
    words: str = ""

    def explains(self, fate: Fate) -> bool:
        """Tell whether an eviction was this evictor's doing."""
        return fate.disruption == self.disruption and self.words in fate.message


@dataclass(frozen=True)
class Judgement:
    """``verdict`` is what became of the probe; ``failure`` is None if the drill passed."""

    verdict: str
    failure: Finding | None = None
    summary: str = ""

    def unless(self, failure: Finding | None) -> Judgement:
        """Fail on a further check, if the drill has passed so far."""
        return Judgement(self.verdict, failure) if failure and not self.failure else self


def fate_of(uid: str, pod: Mapping[str, Any] | None) -> Fate:
    """Read the fate of the pod with this UID from the object that now has its name, if any does."""
    if pod is None or pod["metadata"]["uid"] != uid:
        return Fate("deleted")
    status = pod.get("status") or {}
    containers = status.get("containerStatuses") or []
    for container in containers:
        for state in ("state", "lastState"):
            if container.get(state, {}).get("terminated", {}).get("reason") == "OOMKilled":
                return Fate("oom_killed", "OOMKilled")
    # The kubelet also counts a restart when it loses sight of an evicted container that can never restart.
    restartable = pod.get("spec", {}).get("restartPolicy") != "Never"
    if restartable and any(container.get("restartCount") for container in containers):
        return Fate("restarted")
    if verdict := verdicts.of_pod(pod):
        outcome = _OUTCOMES.get(verdict.cause, EVICTED if verdict.is_eviction else "deleted")
        return Fate(outcome, status.get("reason", ""), verdict.message, verdicts.disruption(pod).get("reason", ""))
    if pod["metadata"].get("deletionTimestamp"):
        return Fate("deleted")
    return _container_fate(status.get("phase", "Pending"), containers)


def _container_fate(phase: str, containers: list[Mapping[str, Any]]) -> Fate:
    if phase == "Succeeded":
        return Fate("expired")
    states = [container.get("state") or {} for container in containers]
    for state in states:
        stopped, waiting = state.get("terminated", {}), state.get("waiting", {})
        code = stopped.get("exitCode", 0)
        # During an eviction the kill shows before the pod's reason does, so a signal alone settles nothing.
        if code and (phase == "Failed" or code not in _SIGNALLED):
            return Fate("crashed", f"exit code {code}", stopped.get("message", ""))
        if waiting.get("reason") in _IMAGE_TROUBLE:
            return Fate("image_missing", waiting["reason"], waiting.get("message", ""))
    if phase == "Failed":
        return Fate("crashed")
    if phase == "Running":
        return Fate(RUNNING)
    why: Mapping[str, str] = next((state["waiting"] for state in states if "waiting" in state), {})
    return Fate(STARTING, why.get("reason", ""), why.get("message", ""))


def mishap(role: str, fate: Fate) -> Finding | None:
    """Return why a probe proves nothing, or None if it is running or was evicted."""
    if fate.outcome not in _MISHAPS:
        return None
    code, text = _MISHAPS[fate.outcome]
    return Finding(code, f"The {role} pod {text}{fate.explanation}.")


def judge(expect: str, fates: Mapping[str, Fate], targets: Mapping[str, Cause], waited: float) -> Judgement:
    """Judge a drill whose ``targets`` should be ``evicted`` or should ``survive``. All other probes must stay."""
    for role in targets:
        if failure := mishap(role, fates[role]):
            return Judgement(fates[role].outcome, failure)
    gone = [role for role in targets if fates[role].outcome == EVICTED]
    stayed = [role for role in targets if role not in gone]
    controls = [role for role in fates if role not in targets]
    verdict = EVICTED if gone and (expect == "survives" or not stayed) else "survived"
    for role in controls:
        if fates[role].outcome == EVICTED:
            text = f"The {role} pod should have been spared, but was evicted{fates[role].explanation}."
            return Judgement(verdict, Finding("wrong_victim", text))
        if failure := mishap(role, fates[role]):
            return Judgement(verdict, failure)
    if expect == "survives":
        if gone:
            text = f"The {gone[0]} pod should have survived, but was evicted{fates[gone[0]].explanation}."
            return Judgement(verdict, Finding("unexpected_eviction", text))
        return Judgement(verdict, None, f"{_pods(stayed)} still running after {waited:.0f} s, as expected.")
    for role in gone:
        if not targets[role].explains(fates[role]):
            text = f"The {role} pod was evicted, but not by {targets[role].name}{fates[role].explanation}."
            return Judgement(verdict, Finding("wrong_cause", text))
    if stayed:
        text = f"{_pods(stayed)} still running after {waited:.0f} s: {targets[stayed[0]].name} did not evict."
        return Judgement(verdict, Finding("not_evicted", text))
    causes = _joined(list(dict.fromkeys(targets[role].name for role in gone)))
    spared = f" {_pods(controls)} spared." if controls else ""
    return Judgement(verdict, None, f"{_pods(gone)} evicted by {causes}.{spared}")


def off_schedule(role: str, seconds: float, due: float, slack: float | None) -> Finding | None:
    """Compare the time of an eviction with when it was due. Without ``slack``, no time is too late."""
    text = f"The {role} pod was evicted after {seconds:.1f} s, but was due after {due:g} s."
    if seconds < due:
        return Finding("evicted_early", text)
    if slack is not None and seconds > due + slack:
        return Finding("evicted_late", text)
    return None


def _pods(roles: list[str]) -> str:
    return f"The {_joined(roles)} {'pod was' if len(roles) == 1 else 'pods were'}"


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
