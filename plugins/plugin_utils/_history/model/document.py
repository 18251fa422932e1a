"""The history as a report: a few lines on a terminal whatever the number of terminations, and a page with evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._document.model.document import Document, Form, Label, Row, Section, Table, Text
from ..._k8s.model.events import OURS
from ..._values.listing import some
from . import formatting
from .advice import Advice
from .entries import Answer, Eviction, History, Statement
from .names import workload_of
from .timeline import label, timeline_of

_TERMINAL: Sequence[Form] = ("terminal",)
_PAGE: Sequence[Form] = ("html",)
#: How much the terminal shows, and how much the page does.
_ROWS, _ADVICE_LINES, _EVIDENCE = 6, 4, 4
_PAGE_ROWS = 500
_HEAD = ("cause", "by", "pod", "node", "details")


def document_of(history: History, cluster: Mapping[str, Any], notes: Sequence[str] = ()) -> Document:
    answers, listed = history["answers"], history["evictions"]
    incidents = [each for each in listed if not each["drill"]]
    sections = [Section("", list(_answer(each))) for each in answers]
    if not answers:
        sections += [
            Section("", [_overview(incidents)], _TERMINAL),
            Section("", list(_advice(history["advice"])), _TERMINAL),
        ]
        notes = [*notes, formatting.short_reach(history)]
    sections += [
        _advice_table(history["advice"]),
        Section("Timeline (UTC)", [timeline_of(incidents)], _PAGE),
        *(
            _listing(title, entries)
            for title, entries in (
                ("Explained", [each for each in incidents if each["column"] == "explained"]),
                ("Unexplained", [each for each in incidents if each["column"] == "unexplained"]),
                ("Drills", [each for each in listed if each["drill"]]),
                ("Ordinary", history["ordinary"]),
            )
        ),
        Section("Sources", [Text(line, dim=True) for line in formatting.reach(history)], _PAGE),
    ]
    states = [f"{each['name'] or each['asked']}: {_outcome(each)}" for each in answers]
    states[3:] = [f"and {len(states) - 3} more"] if states[3:] else []
    headline = "; ".join(states) or formatting.headline(history["summary"])
    data = {"kind": "history", "cluster": cluster, **history}
    return Document("explain", headline, sections, notes, data=data, summary=history["summary"])


def _outcome(answer: Answer) -> str:
    state = answer["state"].replace("_", " ")
    return f"{state}, last termination {answer['cause']}" if answer["cause"] else state


def _answer(answer: Answer) -> Iterator[Text]:
    yield Text(answer["message"])
    yield from map(_statement, answer["evidence"][:_EVIDENCE])
    if answer["advice"]:
        yield Text(answer["advice"], Label("Advice"))


def _statement(said: Statement) -> Text:
    source = f"{said['source']} of {said['component']}" if said["component"] else said["source"]
    return Text(said["text"], Label(f"{said['time'][11:19]} {source}"))


def _overview(entries: Sequence[Eviction]) -> Table:
    """A row for each workload and cause, the newest first. What we removed ourselves gets one for each node."""
    groups: dict[tuple[str | None, ...], list[Eviction]] = defaultdict(list)
    for each in entries:
        whose = each["node"] if each["by"] == OURS else workload_of(each["namespace"], each["pod"], each["owner"])
        groups[whose, each["cause"], each["by"]].append(each)

    def row(own: Sequence[Eviction]) -> Row:
        last, others = own[0], len({formatting.name(each) for each in own}) - 1
        more = f" and {others} more" if others else f" ({len(own)} times)" if own[1:] else ""
        cells = last["by"] or "", formatting.name(last) + more, last["node"] or "", formatting.figures(last)
        return Row([last["time"], label(last["cause"]), *cells])

    return Table(["last", *_HEAD], list(map(row, groups.values())), _ROWS)


def _advice(advice: Sequence[Advice]) -> Iterator[Text]:
    """A culprit comes first, since correcting it may spare all the others, and then the largest of each code.

    That on drains and unknown causes comes last, as it seldom has anything to change.
    """
    largest = {each["code"]: each for each in reversed(advice)}
    ranked = sorted(
        advice,
        key=lambda each: (
            each["code"] in ("api", "unknown"),
            largest[each["code"]] is not each,
            each["code"] != "caused_shortage",
        ),
    )
    shown = _ADVICE_LINES - bool(ranked[_ADVICE_LINES:])
    yield from (Text(each["message"], Label(f"{each['name']} ({each['count']})")) for each in ranked[:shown])
    if names := list(dict.fromkeys(each["name"] for each in ranked[shown:])):
        yield Text(f"There is more advice for {some(names, 3)}: ask with explain_pod, or see the report's files.")


def _listing(title: str, entries: Sequence[Eviction]) -> Section:
    def row(each: Eviction) -> Row:
        cells = each["by"] or "", formatting.name(each), each["node"] or "", formatting.figures(each)
        return Row([each["time"], label(each["cause"]), *cells], [Section("", list(map(_statement, each["evidence"])))])

    table = Table(["time", *_HEAD], list(map(row, entries[:_PAGE_ROWS])))
    return Section(title + _cut(entries, "newest"), [table], _PAGE)


def _advice_table(advice: Sequence[Advice]) -> Section:
    ranked = sorted(advice, key=lambda each: (each["about"] == "node", each["code"] != "caused_shortage"))
    rows = [Row([each["name"], str(each["count"]), each["message"]]) for each in ranked[:_PAGE_ROWS]]
    return Section(f"Advice{_cut(advice, 'first')}", [Table(["workload or node", "count", "advice"], rows)], _PAGE)


def _cut(entries: Sequence[object], which: str) -> str:
    return f" (the {which} {_PAGE_ROWS} of {len(entries)}; the JSON file has all)" if entries[_PAGE_ROWS:] else ""
