"""The few lines that end a run: what became of each host, and why."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..._k8s.model.nodes import Node, has_condition
from ..._values.listing import count, some
from .run import HostOutcome, Outcomes

#: In the order of their lines. The counts always show the first four of `_COUNTED`.
_WORDS = ("failed", "refused", "not reached", "taken back", "changed", "unchanged")
_COUNTED = ("changed", "unchanged", "refused", "not reached", "failed", "taken back")
_REASONS_SHOWN = 5
_REASON_LENGTH = 400


def concluded(outcome: HostOutcome, check_mode: bool, halted: bool) -> HostOutcome:
    """The outcome once nothing more will be done."""
    todo, done = outcome.get("todo", []), outcome.get("done", [])
    if outcome["state"] not in ("pending", "changed") or not todo:
        return outcome
    if check_mode and not halted:
        return {**outcome, "state": "changed", "done": todo}
    if done:
        return {**outcome, "state": "changed", "note": f"the run stopped before: {', '.join(todo)}"}
    return {**outcome, "state": "not reached", "note": f"the run {'would stop' if check_mode else 'stopped'} first"}


def blamed_once(outcomes: Outcomes) -> Outcomes:
    """A host whose turn came just after another of its batch had halted the run is not to blame."""
    stopped = {host for host, each in outcomes.items() if each.get("is_halted") and each["state"] == "refused"}
    if not any("code" in each for host, each in outcomes.items() if host not in stopped):
        return outcomes  # The casualty is another slice's, and this one must not pass.
    note = "the run stopped first"
    return outcomes | {host: {"state": "not reached", "node": outcomes[host]["node"], "note": note} for host in stopped}


def description(outcome: HostOutcome) -> str:
    """A host's failure or its changes, and the state that it is in now."""
    done, note = ", ".join(outcome.get("done", ())), outcome.get("note", "")
    if "code" not in outcome:
        return "; ".join(filter(None, (done, note)))
    return " ".join(filter(None, (outcome["msg"], done and f"Done and in force: {done}.", note)))


def summary_lines(title: str, outcomes: Outcomes, check_mode: bool, can_skip: bool = False) -> list[str]:
    """A line of counts, then a line for each reason with the hosts that share it."""
    reasons: dict[str, dict[str, list[str]]] = {word: {} for word in _WORDS}
    for host, outcome in outcomes.items():
        reason = f"{outcome['code']}: {description(outcome)}" if "code" in outcome else description(outcome)
        word: str = "not reached" if outcome["state"] == "unreachable" else outcome["state"]
        reasons[word].setdefault(reason, []).append(host)
    shown = {word: word for word in _WORDS} | ({"changed": "would change"} if check_mode else {})
    counted = [word for word in _COUNTED if reasons[word] or word in _COUNTED[:4]]
    lines = [f"{title}: {', '.join(f'{sum(map(len, reasons[word].values()))} {shown[word]}' for word in counted)}."]
    for word in _WORDS:
        groups = [(reason, hosts) for reason, hosts in reasons[word].items() if reason]
        lines += [f"  {shown[word]}: {some(hosts)} ({_shortened(reason)})" for reason, hosts in groups[:_REASONS_SHOWN]]
        if rest := [host for _reason, hosts in groups[_REASONS_SHOWN:] for host in hosts]:
            lines.append(f"  {shown[word]}: {some(rest)} (for other reasons, shown above)")
    if {"unreachable", "not reached"} <= {outcome["state"] for outcome in outcomes.values()} and can_skip:
        lines.append("  To go on without the hosts that cannot be reached, set eviction_skip: [unreachable].")
    return lines


def cluster_lines(nodes: Mapping[str, Node], covered: Iterable[str]) -> list[str]:
    """What the cluster now says of the run's Nodes, and which Nodes no host stands for."""
    own = sorted(nodes.keys() & set(covered))
    states = {
        "Cordoned": [name for name in own if nodes[name]["spec"].get("unschedulable")],
        "Not Ready": [name for name in own if not has_condition(nodes[name], "Ready")],
    }
    lines = [f"  {state} now: {some(names)}" for state, names in states.items() if names]
    if left := sorted(nodes.keys() - set(own)):
        return [*lines, f"  No host covered {len(left)} of the cluster's {count(len(nodes), 'Node')}: {some(left)}"]
    return [*lines, f"  The hosts cover every Node of the cluster ({len(nodes)})."]


def _shortened(reason: str) -> str:
    """Keep both ends of a long message, as the remedy comes last."""
    half = _REASON_LENGTH // 2
    return reason if len(reason) <= _REASON_LENGTH else f"{reason[:half]} ... {reason[-half:]}"
