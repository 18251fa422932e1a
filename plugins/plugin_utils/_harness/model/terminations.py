"""What became of a test's pods: who went, why, in which order, and how each stopped."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._history.model.terminations import termination_of
from ..._k8s.model import pods as facts
from ..._k8s.model import verdicts
from ..._k8s.model.events import KILLING, event_of
from ..._k8s.model.pods import Pod
from .manifests import workload_of

_STOPS = re.compile(
    r'^(?P<time>[\d.]+) .*msg="(?P<step>StopContainer for|Kill container) \\"(?P<id>\w+)\\"(?P<done> returns succ)?',
    re.MULTILINE,
)


@dataclass(frozen=True)
class Termination:
    """One pod that went. `cause` and `by` are those of the history."""

    workload: str
    pod: str
    cause: str
    by: str | None
    message: str
    #: An evicted pod that exits with 0 is `Succeeded`, so this does not tell whether it was evicted.
    phase: str
    #: From the start of the grace period, which includes a preStop hook, until the last container had stopped.
    seconds: float
    #: Whether the runtime killed a container that had outlasted its grace period.
    killed: bool
    #: By container. None where the kubelet had removed the container before it read the code.
    exit_codes: Mapping[str, int | None]

    def __str__(self) -> str:
        how = "was killed" if self.killed else "stopped"
        return f"{self.pod} {how} after {self.seconds:.1f} s, as {self.phase}. The cause is {self.cause}."


@dataclass(frozen=True, repr=False)
class Terminations:
    """The pods that went, first to last. Lists name each pod by its workload, so replicas repeat a name."""

    pods: Sequence[Termination]
    survivors: list[str]
    #: The order that the kubelet logged when it chose its first victim. It is empty without pressure.
    ranking: list[str] = field(default_factory=list)

    @property
    def order(self) -> list[str]:
        return [each.workload for each in self.pods]

    def __iter__(self) -> Iterator[Termination]:
        return iter(self.pods)

    def __len__(self) -> int:
        return len(self.pods)

    def __contains__(self, workload: str) -> bool:
        """A name that the test never deployed is an error, as `not in` would pass for any typo."""
        if workload not in (*self.order, *self.survivors):
            raise AssertionError(f"The node ran no workload named {workload!r}: {self!r}")
        return workload in self.order

    def __getitem__(self, workload: str) -> Termination:
        """Return the first of a workload's pods that went."""
        if workload not in self:
            raise AssertionError(f"No pod of {workload} went: {self!r}")
        return self.pods[self.order.index(workload)]

    def __repr__(self) -> str:
        return f"<went: {', '.join(self.order) or 'none'}; survivors: {', '.join(self.survivors) or 'none'}>"


@dataclass
class Stop:
    """What the runtime did to one container. The pod's status has only whole seconds, and often loses the exit code."""

    began: float
    ended: float
    killed: bool = False


def stops_in(log: str) -> dict[str, Stop]:
    """Read containerd's journal, with Unix times, by container ID. The kubelet may ask again for a stopped one."""
    found: dict[str, Stop] = {}
    done: set[str] = set()
    for line in _STOPS.finditer(log):
        if line["id"] not in done:
            time = float(line["time"])
            stop = found.setdefault(line["id"], Stop(time, time))
            stop.ended, stop.killed = time, stop.killed or line["step"] == "Kill container"
            done.update([line["id"]] if line["done"] else ())
    return found


def termination(
    states: Sequence[Pod], events: Sequence[Mapping[str, Any]], stops: Mapping[str, Stop], deleted: bool = False
) -> Termination:
    """Judge a pod by each state in which it was seen."""
    pod = states[-1]
    own = [each for each in map(event_of, events) if each.uid == pod["metadata"]["uid"]]
    verdict = termination_of(pod, events, deleted=deleted)
    # A container that was restarted has stopped before, for another reason.
    statuses = (each for state in states for each in facts.container_statuses(state).values())
    latest = {each["name"]: each["containerID"] for each in statuses if each.get("containerID")}
    stopped = [stops[each] for name in latest.values() if (each := name.partition("://")[2]) in stops]
    seconds = 0.0
    if stopped:
        # The event comes before a preStop hook, but its time is rounded down. That of a restart gives its own cause.
        hooks = [each.time + 1 for each in own if each.reason == KILLING and not verdicts.of_kill(each.message)]
        seconds = max(each.ended for each in stopped) - min(*(each.began for each in stopped), *hooks, float("inf"))
    ends = {name: each["state"].get("terminated") or {} for name, each in facts.container_statuses(pod).items()}
    return Termination(
        workload=workload_of(pod),
        pod=pod["metadata"]["name"],
        cause=verdict.cause if verdict else "unknown",
        by=verdict.by if verdict else None,
        message=(verdict.message or "").strip() if verdict else "",
        phase=pod["status"]["phase"],
        seconds=round(seconds, 1),
        killed=any(each.killed for each in stopped),
        exit_codes={
            name: None if end.get("reason") in verdicts.VANISHED else end.get("exitCode") for name, end in ends.items()
        },
    )
