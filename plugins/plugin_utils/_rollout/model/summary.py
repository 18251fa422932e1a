"""The few lines that end a run: what became of each host, and why."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ..._k8s.model.nodes import Node, has_condition
from ..._values.listing import count, some
from .run import HostOutcome, Outcomes

#: In the order of their lines. The counts always show the first four of `_COUNTED`.
_WORDS = ("failed", "refused", "not reached", "taken back", "changed", "unchanged")
_COUNTED = ("changed", "unchanged", "refused", "not reached", "failed", "taken back")
_REASONS_SHOWN = 5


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


def verdict(outcome: HostOutcome) -> dict[str, Any]:
    """The keys with which Ansible marks a host."""
    if "code" not in outcome:
        return {}
    mark = "unreachable" if outcome["state"] == "unreachable" else "failed"
    return {mark: True, "code": outcome["code"], "msg": description(outcome)}


def summary_lines(title: str, outcomes: Outcomes, check_mode: bool, can_skip: bool = False) -> list[str]:
    """A line of counts, then a line for each reason with the hosts that share it."""
    words, counts = {"changed": "would change"} if check_mode else {}, Counter(map(_word, outcomes.values()))
    counted = [f"{counts[word]} {words.get(word, word)}" for word in _COUNTED if counts[word] or word in _COUNTED[:4]]
    lines = [f"{title}: {', '.join(counted)}.", *reason_lines(outcomes, words)]
    if {"unreachable", "not reached"} <= {outcome["state"] for outcome in outcomes.values()} and can_skip:
        lines.append("  To go on without the hosts that cannot be reached, set eviction_skip: [unreachable].")
    return lines


def reason_lines(outcomes: Outcomes, words: Mapping[str, str]) -> list[str]:
    """A line for each reason, with the hosts that share it. `words` stand in for the usual ones."""
    reasons: dict[str, dict[str, list[str]]] = {word: {} for word in _WORDS}
    for host, outcome in outcomes.items():
        if reason := f"{outcome['code']}: {description(outcome)}" if "code" in outcome else description(outcome):
            reasons[_word(outcome)].setdefault(reason, []).append(host)
    lines = []
    for word, own in reasons.items():
        start, groups = f"  {words.get(word, word)}:", [*own.items()]
        lines += [f"{start} {some(hosts)} ({reason})" for reason, hosts in groups[:_REASONS_SHOWN]]
        if rest := [host for _reason, hosts in groups[_REASONS_SHOWN:] for host in hosts]:
            lines.append(f"{start} {some(rest)} (for other reasons, shown above)")
    return lines


def cluster_lines(nodes: Mapping[str, Node], covered: Iterable[str], is_narrowed: bool) -> list[str]:
    """What the cluster now says of the run's Nodes, and which have no host, unless the user has left hosts out."""
    own = sorted(nodes.keys() & set(covered))
    states = {
        "Cordoned": [name for name in own if nodes[name]["spec"].get("unschedulable")],
        "Not Ready": [name for name in own if not has_condition(nodes[name], "Ready")],
    }
    lines = [f"  {state} now: {some(names)}" for state, names in states.items() if names]
    if own and not is_narrowed and (left := sorted(nodes.keys() - set(own))):
        lines.append(f"  No host covered {len(left)} of the cluster's {count(len(nodes), 'Node')}: {some(left)}")
    return lines


def _word(outcome: HostOutcome) -> str:
    return "not reached" if outcome["state"] == "unreachable" else outcome["state"]
