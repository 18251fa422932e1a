"""The arithmetic of a surge: where the timed growth begins, how fast it really was, and what a result proves."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..._kubelet.model import reaction, signals
from ..._kubelet.model.signals import Observation
from ..._values.errors import EvictionError, Finding
from ..._values.quantity import MEBIBYTE, approximate_bytes
from .pressure import Limit
from .verdicts import EVICTED, Fate, Judgement

_PROGRESS = re.compile(r"^holding (\d+) at (\d+)$", re.MULTILINE)
#: A hog that was slower than this share of the rate has not tested it.
_LEAST_SHARE = 0.85
#: What even an emulated machine fills in a second.
_SLOWEST_FILL = 20 * MEBIBYTE


@dataclass(frozen=True)
class Surge:
    """Amounts count from the moment at which the hog is empty."""

    limit: Limit
    rate: int
    #: What a pod can take before the kernel kills.
    room: int
    cap: int

    @property
    def margin(self) -> int:
        """What lies between the threshold and the end of the memory; negative if that ends first."""
        return self.room - self.limit.distance

    @property
    def withstood(self) -> int:
        """The fastest growth that the kubelet stops wherever its round falls."""
        return reaction.rate_withstood(self.margin, self.limit.grace)

    @property
    def lead(self) -> int:
        """What the hog takes at once, so that a large node does not take hours. It stops a whole round short."""
        return max(MEBIBYTE, min(self.room, self.limit.distance) - self.rate * reaction.ROUND_SECONDS)

    @property
    def seconds(self) -> float:
        """How long the hog may need to fill the node."""
        return self.lead / max(self.rate, _SLOWEST_FILL) + max(0, self.room - self.lead) / self.rate


def plan(limits: Sequence[Limit], observed: Mapping[str, Observation], rate: int, cap: int) -> Surge:
    """Return a surge against the first memory threshold, which may be one that cannot fire."""
    limit = next((each for each in limits if each.type != "exhaustion"), None)
    if limit is None:
        text = "The kubelet has no threshold for memory.available, so the kernel would kill the hog."
        raise EvictionError("threshold_disabled", text)
    room = min(each.distance for each in limits if each.type == "exhaustion")
    needed = max(room, limit.distance) + observed[signals.MEMORY].swap
    if cap < needed:
        raise EvictionError(
            "threshold_out_of_reach",
            f"A surge must be able to fill the node, which has {approximate_bytes(needed)} left, and a hog may take "
            f"only {approximate_bytes(cap)}. Set max_memory (verify_max_memory) to the node's size.",
        )
    return Surge(limit, rate, room, cap)


def progress(log: str) -> list[tuple[float, int]]:
    """Return a hog's reports, as seconds on the node's clock and the bytes held."""
    return [(int(at) / 100, int(held) * 1024) for held, at in _PROGRESS.findall(log)]


def rate_reached(reports: Sequence[tuple[float, int]]) -> int | None:
    """Return the mean growth in bytes a second, or None if the reports span less than a second."""
    if not reports or reports[-1][0] - reports[0][0] < 1:
        return None
    return int((reports[-1][1] - reports[0][1]) / (reports[-1][0] - reports[0][0]))


def was_killed(hog: Fate) -> bool:
    """The runtime may miss an OOM kill that takes a whole container at once, and then reports only the signal."""
    return hog.outcome == "oom_killed" or (hog.outcome, hog.reason) == ("crashed", "exit code 137")


def judge(
    surge: Surge, hog: Fate, seen: Judgement, reports: Sequence[tuple[float, int]], kills: Sequence[str]
) -> Judgement:
    """Weigh what became of the probes against the kernel's kills, and against how the hog really grew."""
    rate = f"{approximate_bytes(surge.rate)} a second"
    if kills or was_killed(hog) or (seen.failure and seen.failure.code == "oom_killed"):
        victims = f" ({'; '.join(kills[:3])})" if kills else ""
        text = f"At {rate}, the kernel killed before the kubelet evicted{victims}. {remedy(surge)}"
        return Judgement("oom_killed", Finding("oom_killed", text))
    if seen.failure and seen.failure.code != "not_evicted":
        return seen
    if reports and reports[-1][1] >= surge.cap // MEBIBYTE * MEBIBYTE:
        text = f"The hog stopped at its cap of {approximate_bytes(surge.cap)}, so the node was not put to the test."
        return Judgement(seen.verdict, Finding("threshold_not_reached", f"{text} Raise max_memory."))
    reached = rate_reached(reports)
    if seen.verdict == EVICTED and (reached is None or reached < surge.rate * _LEAST_SHARE):
        how = f"grew by only {approximate_bytes(reached)} a second" if reached else "was not seen to grow"
        text = f"The hog was evicted, but it {how}, which proves nothing about {rate}. Is the node's CPU busy?"
        return Judgement(EVICTED, Finding("rate_not_reached", text))
    if seen.failure:
        return seen
    return Judgement(EVICTED, None, f"{seen.summary} At {rate}, {surge.limit.name} fired before the kernel killed.")


def remedy(surge: Surge) -> str:
    """Say what the threshold leaves, and what the rate would need."""
    needed = reaction.margin_for(surge.rate, surge.limit.grace)
    left = f"leaves about {approximate_bytes(surge.margin)}" if surge.margin > 0 else "lies past the end of the memory"
    if needed <= surge.margin:
        return f"T{surge.limit.name[1:]} {left}, which should do. Was the kubelet starved of CPU or disk?"
    return (
        f"T{surge.limit.name[1:]} {left}, and this rate needs {approximate_bytes(needed)} to spare. "
        f"Raise it by {approximate_bytes(needed - surge.margin)}, or ask the playbook recommend."
    )
