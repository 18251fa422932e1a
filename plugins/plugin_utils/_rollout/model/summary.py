"""The few lines that end a run: what became of each host, and why."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ..._values.listing import count, some

State = Literal["failed", "refused", "not reached", "changed", "unchanged"]
#: From the gravest. A host is counted under the gravest state that any of its results gives it.
STATES: tuple[State, ...] = ("failed", "refused", "not reached", "changed", "unchanged")

HALTED = "the run stopped first"
_REASONS_SHOWN = 5
_REASON_LENGTH = 400


class Stamp(TypedDict, total=False):
    """What a role's action adds to its result, under `rollout`, for the summary.

    `rehearsal` marks the check that comes before a real change. `hosts` holds the state and the reason of each host
    for which the result as a whole does not speak, and `changed` the hosts that a shared result changed.
    `passed_on` holds results for hosts that need not have registered this one.
    Unless it has failed, a result that is `aside` says nothing else of any host.
    """

    run: str | None
    subject: str
    rehearsal: bool
    aside: bool
    hosts: dict[str, tuple[State, str]]
    changed: list[str]
    lines: list[str]
    passed_on: list[tuple[list[str], dict[str, Any]]]


@dataclass(frozen=True)
class Outcome:
    """`code` is set where the outcome fails the run."""

    state: State
    reason: str = ""
    code: str | None = None


NOT_BEGUN = Outcome("not reached", "no task ran on it")


def is_failure(result: Mapping[str, Any]) -> bool:
    return bool(result.get("failed") or result.get("unreachable"))


def outcome_of(host: str, result: Mapping[str, Any]) -> Outcome | None:
    """What one result says about a host, if anything."""
    stamp: Stamp = result.get("rollout") or Stamp()
    subject, noted = stamp.get("subject", ""), stamp.get("hosts", {}).get(host)
    changed = host in stamp["changed"] if "changed" in stamp else result.get("changed")
    code = None
    if is_failure(result):
        code = str(result.get("code") or ("host_unreachable" if result.get("unreachable") else "failed"))
    if noted:
        state, reason = noted
    elif code:
        touched = changed and not stamp.get("rehearsal")
        state = "not reached" if code == "host_unreachable" else "failed" if touched or not stamp else "refused"
        reason = f"{code}: {' '.join(str(result.get('msg', '')).split()).removeprefix(f'{host}: ')}"
        # A change that was rolled back has left no change, yet was no mere refusal.
        if "rolled_back" in result:
            state = "failed"
    elif result.get("skipped") or stamp.get("aside"):
        return None
    else:
        state, reason = ("changed", subject) if changed else ("unchanged", "")
    if state == "changed" and stamp.get("rehearsal"):
        return Outcome("not reached", HALTED, code)
    return Outcome(state, reason, code)


def combined(outcomes: Sequence[Outcome]) -> Outcome:
    """One outcome for a host. A change that was made is named whatever came after it."""
    gravest = min(outcomes, key=lambda each: (each.code is None, STATES.index(each.state)))
    made = ", ".join(dict.fromkeys(each.reason for each in outcomes if each.state == "changed"))
    if gravest.state == "changed":
        return Outcome("changed", made, gravest.code)
    if gravest.state == "unchanged":
        return max(outcomes, key=lambda each: len(each.reason))
    if made and gravest.code is None:
        return Outcome("changed", f"{made}; {HALTED}, before the rest")
    return Outcome(gravest.state, f"{gravest.reason} Changed before that: {made}.", gravest.code) if made else gravest


def accounted_for(outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    """Say why hosts were not reached. A change that the check found and nothing made must not pass for a success."""
    if any(each.code for each in outcomes.values()):
        return {host: Outcome("not reached", HALTED) if each == NOT_BEGUN else each for host, each in outcomes.items()}
    reason = "rollout_incomplete: a change was found but its task was skipped; run again without tags or conditions"
    return {
        host: Outcome(each.state, reason, "rollout_incomplete") if HALTED in each.reason else each
        for host, each in outcomes.items()
    }


def summary_lines(title: str, outcomes: Mapping[str, Outcome], check_mode: bool) -> list[str]:
    """A line of counts, then a line for each reason with the hosts that share it."""
    words = {state: state for state in STATES} | ({"changed": "would change"} if check_mode else {})
    hosts = {state: [host for host, each in outcomes.items() if each.state == state] for state in STATES}
    counted: list[State] = ["changed", "unchanged", "refused", "not reached"]
    if hosts["failed"]:
        counted.append("failed")
    lines = [f"{title}: {', '.join(f'{len(hosts[state])} {words[state]}' for state in counted)}."]
    for state in STATES:
        reasons = _by_reason((host, outcomes[host].reason) for host in hosts[state])
        for reason, sharing in list(reasons.items())[:_REASONS_SHOWN]:
            lines.append(f"  {words[state]}: {some(sharing)} ({_shortened(reason)})")
        if rest := [host for sharing in list(reasons.values())[_REASONS_SHOWN:] for host in sharing]:
            lines.append(f"  {words[state]}: {some(rest)} (for other reasons, shown above)")
    return lines


def coverage_line(nodes: Iterable[str], covered: Iterable[str]) -> str:
    """Name the Nodes of the cluster that no host of the run stands for."""
    every = set(nodes)
    left = sorted(every - set(covered))
    if not left:
        return f"  The hosts cover every Node of the cluster ({len(every)})."
    return f"  No host covered {len(left)} of the cluster's {count(len(every), 'Node')}: {some(left)}"


def _by_reason(reasons: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for host, reason in reasons:
        if reason:
            grouped.setdefault(reason, []).append(host)
    return grouped


def _shortened(reason: str) -> str:
    """Keep both ends of a long message, as the remedy comes last."""
    half = _REASON_LENGTH // 2
    return reason if len(reason) <= _REASON_LENGTH else f"{reason[:half]} ... {reason[-half:]}"
