"""The end of a run: gathers what its tasks registered on each host, and sums it up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._k8s.selection import list_nodes
from .._k8s.task import Task
from .._policy.host import node_of
from .._policy.variables import HostVariables
from .._values.errors import EvictionError
from .._values.listing import some
from .model.summary import (
    NOT_BEGUN,
    Outcome,
    accounted_for,
    combined,
    coverage_line,
    is_failure,
    outcome_of,
    summary_lines,
)
from .opening import ROLES
from .patterns import parts_of
from .play import Play

Result = Mapping[str, Any]

#: How long the summary waits for the list of Nodes.
NODE_LIST_SECONDS = 15


def chosen(play: Play) -> list[HostVariables]:
    return play.matching(parts_of(play.own.get("eviction_hosts")))


def close(task: Task, play: Play, failure: Result | None) -> dict[str, Any]:
    """The result that ends the run. `failure` is that of the running task, which no host has registered yet."""
    hosts = chosen(play)
    results = {host.name: _results(host, play) for host in hosts}
    _hand_out(results)
    if failure:
        for name in results.keys() & set(play.host.raw("ansible_play_batch")):
            others = (each for each in results[name] if _subject(each) != _subject(failure))
            results[name] = [*others, failure]
    outcomes = accounted_for({name: _outcome(name, found) for name, found in results.items()})

    lines = summary_lines(_title(task, play), outcomes, bool(play.host.raw("ansible_check_mode")))
    said = (line for found in results.values() for each in found for line in each.get("rollout", {}).get("lines", ()))
    lines += [f"  {line}" for line in dict.fromkeys(said)]
    if not hosts and not failure:
        lines.append("  Nothing was done: the chosen groups have no host in this inventory, slice or limit.")
    lines.append(_coverage(task, play, hosts, results))

    failed = {name: each for name, each in outcomes.items() if each.code}
    if not failed:
        return {"summary": lines}
    first = next(iter(failed.values()))
    message = f"{play.playbook} did not succeed on {some(list(failed))}. {first.reason}"
    return {**EvictionError(str(first.code), message).as_result(), "summary": lines}


def _results(host: HostVariables, play: Play) -> list[Result]:
    """What this run registered on a host. The opening check says nothing about any one host."""
    found: list[Result] = []
    for name, value in host.variables.items():
        if not isinstance(value, dict) or name in ("_eviction_run", "ansible_failed_result"):
            continue
        stamp = value.get("rollout")
        if isinstance(stamp, dict) and "rehearsal" in stamp:
            if stamp["run"] == play.run:
                found.append(value)
        # A task can fail before its action runs. configure registers this one anew on every host.
        elif name == "kubelet_result" and play.playbook in ("configure", "revert") and is_failure(value):
            found.append(value)
    return found


def _hand_out(results: Mapping[str, list[Result]]) -> None:
    """Add the results that were passed on. What a check foretold is dropped where the change itself has a result."""
    stamps = (each.get("rollout", {}) for found in results.values() for each in found)
    # Each host of a batch has registered the same ones.
    passed_on = {(_subject(each), *names): each for stamp in stamps for names, each in stamp.get("passed_on", ())}
    for (_what, *names), result in passed_on.items():
        for found in (results[str(name)] for name in names if name in results):
            if not (result["rollout"]["rehearsal"] and any(_overtakes(each, result) for each in found)):
                found.append(result)


def _overtakes(result: Result, foretold: Result) -> bool:
    is_real = not (result.get("skipped") or result.get("rollout", {}).get("rehearsal"))
    return is_real and _subject(result) == _subject(foretold)


def _subject(result: Result) -> object:
    return result.get("rollout", {}).get("subject")


def _outcome(host: str, results: Sequence[Result]) -> Outcome:
    if not results:
        return NOT_BEGUN
    outcomes = [outcome for result in results if (outcome := outcome_of(host, result))]
    return combined(outcomes) if outcomes else Outcome("unchanged", "nothing is asked of it")


def _title(task: Task, play: Play) -> str:
    title = f"Summary of {play.playbook}"
    try:
        return f"{title} on {task.cluster}" if task.cluster else f"{title}, without access to a cluster"
    except EvictionError:
        return f"{title}, on a cluster that cannot be told"


def _coverage(task: Task, play: Play, hosts: Sequence[HostVariables], results: Mapping[str, list[Result]]) -> str:
    def node(host: HostVariables) -> str:
        found = (each.get("node_name") for each in results[host.name])
        given = (node_of(host, role) for role in ROLES[str(play.playbook)])
        return next(filter(None, found), None) or next((each for each in given if each != host.name), host.name)

    try:
        task.limit(NODE_LIST_SECONDS)
        return coverage_line(list_nodes(task.api), map(node, hosts))
    except EvictionError as error:
        return f"  Which Nodes no host covered is not known ({error.code})."
