"""The review for a pull request: by pool, what changes since an earlier check, and what that costs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from .._document.model.document import Block, Document, Findings, Label, Row, Section, Table, Text
from .._document.model.findings import group_findings
from .._kubelet.model.drift import shown
from .._kubelet.model.guards import distinct_amounts
from .._report.earlier import open_report
from .._values.listing import count, some
from .._values.quantity import approximate_bytes
from .model.changes import Change, Check, HostRecord, changes_between, gain

_RESOURCES = {"memory": "memory", "cpu": "CPU", "ephemeral-storage": "disk"}
_KINDS = {
    "added": "New in the inventory.",
    "removed": "No longer in the inventory, so what was set there stays.",
    "unread": "One of the two policies cannot be read, so they were not compared.",
    "refused": "The kubelet would not start with this, so configure will refuse it.",
}
_ASSUMED = "The figures lay each policy over the kubelet's defaults, and take the earlier one to be in force."
_OLDER = (
    "The earlier check is from a release before 0.4.0, which recorded neither the pools nor how a policy was given. "
    "So the pool of a removed host is unknown, and a dropped setting is taken to have come from eviction_policy."
)


def earlier_check(value: object, option: str) -> Check | None:
    def read(report: Mapping[str, Any]) -> Check | None:
        if "verdicts" not in report:
            return None
        verdicts: Any = [{**each, "hosts": [*map(str, each["hosts"])]} for each in report["verdicts"]]
        hosts = {name: HostRecord(pool=str(it["pool"]), by=it["by"]) for name, it in report.get("hosts", {}).items()}
        check = Check(verdicts, hosts, str(report["generated"]))
        for other in (check, Check([], {})):  # This reads every part that a comparison will.
            changes_between(check, other, ())
        return check

    return open_report(value, option, "check", read)


def reviewed(document: Document, earlier: Check, now: Check, inventory: Sequence[str]) -> Document:
    """The check's document, led by what changes. That has no part in the verdict."""
    changes = changes_between(earlier, now, inventory)
    pools = {pool: list(own) for pool, own in groupby(changes, lambda each: each["pool"])}
    same = sorted({each["pool"] for each in now.hosts.values()} - pools.keys())
    new = {(each["code"], each["message"]) for change in changes for each in change["new_findings"]}
    # Summed with the nodes that come and go, a loss on every node could read as a gain.
    staying = gain([each for each in changes if each["kind"] == "changed"])
    moves = {kind: sum(len(each["hosts"]) for each in changes if each["kind"] == kind) for kind in ("added", "removed")}
    effects = [_gains("pods", staying), *(f"{count(n, 'host')} {kind}" for kind, n in moves.items() if n)]
    effects += [_restarts(changes), count(len(new), "new finding") if new else ""]
    result = f"In {count(len(pools), 'pool')}, {', '.join(filter(None, effects))}" if pools else "Nothing changes"
    notes = [f"Compared with the check of {earlier.generated}."]
    notes += [f"Nothing changes in {some(same)}."] if pools and same else []
    notes += [_ASSUMED] * bool(pools) + [_OLDER] * (not earlier.hosts)
    return document._replace(
        headline=f"{document.headline}. {result}",
        notes=notes,
        sections=[*(part for pool, own in pools.items() for part in _of_pool(pool, own)), *document.sections],
        data={**document.data, "changes": {"since": earlier.generated, "differences": changes}},
    )


def _of_pool(pool: str, changes: Sequence[Change]) -> Iterator[Section]:
    blocks: list[Block] = []
    if total := _gains("The pool's pods", gain(changes)):
        blocks.append(Text(f"{total}."))
    for change in changes:
        said = " ".join(filter(None, _sentences(change)))
        blocks += [
            Text(said, Label(some(change["hosts"], 3), "grey")),
            Table(["setting", "before", "after"], _rows(change), 40),
        ]
    yield Section(pool, blocks)
    new = group_findings((host, it) for each in changes for it in each["new_findings"] for host in each["hosts"])
    # A terminal has them among all the findings.
    yield Section(f"New findings in {pool}", [Findings(new, "host")], ("markdown",))


def _sentences(change: Change) -> Iterator[str]:
    yield _KINDS.get(change["kind"], "")
    if change["kind"] == "changed" and (each := _gains("On each node, pods", gain([{**change, "hosts": [""]}]))):
        yield f"{each}."
    elif change["kind"] == "changed" and not change["allocatable"]:
        yield "Without eviction_capacity, what pods gain or lose is unknown."
    if change["kind"] != "removed":
        yield {
            "yes": "The kubelet will restart.",
            "maybe": "The kubelet will restart unless it already has these values.",
            "no": "The kubelet will not restart.",
        }[change["restart"]]
    added = (each["name"] for each in change["differences"] if each["after"])
    if any(name.startswith("taints[") and name.endswith(":NoExecute]") for name in added):
        yield "A new NoExecute taint evicts the pods that do not tolerate it."
    if any(each["stays"] for each in change["differences"]):
        yield "Only an eviction_policy takes back what an earlier one set, and playbook revert takes back all."
    if change["gone_findings"]:
        yield f"No longer found: {', '.join(change['gone_findings'])}."


def _rows(change: Change) -> list[Row]:
    rows = [
        Row(
            [
                Label(each["name"]),
                shown(each["before"]),
                "dropped, but stays" if each["stays"] else shown(each["after"]),
            ]
        )
        for each in change["differences"]
    ]
    before, after = change["allocatable_before"], change["allocatable"]
    for name in (name for name in _RESOURCES if name in before and name in after and before[name] != after[name]):
        rows.append(Row([f"allocatable {_RESOURCES[name]}", *distinct_amounts(name, before[name], after[name])]))
    return rows


def _gains(who: str, amounts: Mapping[str, int]) -> str:
    def listed(sign: int) -> str:
        own = {name: sign * amounts.get(name, 0) for name in _RESOURCES}
        parts = [
            f"{amount / 1000:g} CPU" if name == "cpu" else f"{approximate_bytes(amount)} of {_RESOURCES[name]}"
            for name, amount in own.items()
            if amount > 0
        ]
        return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

    said = [f"{verb} {text}" for verb, text in (("lose", listed(-1)), ("gain", listed(1))) if text]
    return f"{who} {' but '.join(said)}" if said else ""


def _restarts(changes: Sequence[Change]) -> str:
    will, may = (sum(len(each["hosts"]) for each in changes if each["restart"] == it) for it in ("yes", "maybe"))
    said = [f"{count(number, 'kubelet')} {verb} restart" for number, verb in ((will, "will"), (may, "may")) if number]
    return ", ".join(said) or "no kubelet will restart"
