"""What role verify keeps of each drill, and how it tells it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict, cast


class Tested(TypedDict):
    """The threshold that a drill tested. ``type`` is ``hard``, ``soft``, ``unenforced`` or ``koordlet``."""

    signal: str
    type: str
    value: str
    amount: int
    available: int
    grace_period: float


class TimelineEntry(TypedDict):
    seconds: float
    event: str


class _Outcome(TypedDict):
    kind: str
    node: str
    expect: str
    #: None if the drill was left out, or only checked.
    passed: bool | None
    verdict: str
    seconds: float | None
    staged: bool
    threshold: Tested | None
    evidence: dict[str, Any]
    timeline: list[TimelineEntry]
    findings: list[dict[str, str]]
    msg: str


class DrillResult(_Outcome, total=False):
    """One entry of ``verify_results``. It has a ``code`` if the drill failed."""

    drill: str
    code: str
    skipped: bool
    lost_pods: list[dict[str, str | None]]


def kept(kind: str, node: str, expect: str, outcome: Mapping[str, Any]) -> DrillResult:
    """Return a module's result as a drill's, with every key, however early the module stopped."""
    blank: dict[str, Any] = {
        "kind": kind,
        "node": node,
        "expect": expect,
        "passed": None if outcome.get("skipped") else False,
        "verdict": "not_run",
        "seconds": None,
        "staged": False,
        "threshold": None,
        "evidence": {"pods": [], "events": []},
        "timeline": [],
        "findings": [],
        "msg": "",
        **({"code": "failed"} if outcome.get("failed") else {}),
    }
    return cast(DrillResult, blank | {key: outcome[key] for key in DrillResult.__annotations__ if key in outcome})


def add_failure(result: DrillResult, code: str, message: str) -> None:
    """Fail a drill for a further reason. The first reason keeps its code."""
    result["passed"], result["msg"] = False, f"{result['msg']} {message}".strip()
    result.setdefault("code", code)


def story(result: DrillResult) -> list[str]:
    """Return the verdict, and a line for what became of each probe."""
    verdict = "SKIPPED" if result.get("skipped") else "PASSED" if result["passed"] else "FAILED"
    lines = [f"{verdict} {result['kind']} on {result['node']}: {result['msg']}"]
    for pod in result["evidence"]["pods"]:
        outcome = "still running" if pod["outcome"] == "running" else pod["outcome"].replace("_", " ")
        when = "" if pod["seconds"] is None else f" after {pod['seconds']} s"
        why = ": ".join(filter(None, (pod["disruption"] or pod["reason"], pod["message"].strip())))
        lines.append(f"{pod['name']}: {outcome}{when}{f' ({why})' if why else ''}")
    return lines
