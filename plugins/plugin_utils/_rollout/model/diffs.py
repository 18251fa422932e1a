"""Shows the hosts that have the same diff together."""

from __future__ import annotations

import json
from typing import Any

from ..._values.listing import some
from .run import KubeletDiff, Outcomes, Result

MOST_NAMES = 30


def kubelet_diff(result: Result) -> KubeletDiff:
    before, after = (result["diff"][side].splitlines() for side in ("before", "after"))
    return {"before": before, "after": after, "restarted": result["restarted"]}


def of_kubelets(outcomes: Outcomes) -> list[dict[str, str]]:
    """One diff for the hosts on which the same lines change. Around those it has the lines that they all share."""
    groups: dict[str, list[tuple[str, KubeletDiff]]] = {}
    for host, outcome in outcomes.items():
        for diff in outcome.get("diffs", ()):
            old, new = set(diff["before"]), set(diff["after"])
            key = json.dumps([sorted(old - new), sorted(new - old), diff["restarted"]])
            groups.setdefault(key, []).append((host, diff))
    found = []
    for members in groups.values():
        first, header = members[0][1], f"kubelet of {some([*dict(members)], MOST_NAMES)}"
        shared = set.intersection(*({*diff["before"], *diff["after"]} for _host, diff in members))
        before, after = (
            "".join(f"{line}\n" for line in side if line in shared) for side in (first["before"], first["after"])
        )
        later = header + ", restarted" * first["restarted"]
        found.append({"before_header": header, "after_header": later, "before": before, "after": after})
    return found


def of_taints(result: Result) -> dict[str, Any]:
    """The diff of node_taint, with one entry for the nodes that are alike."""
    before, after = result["diff"]["before"], result["diff"]["after"]
    groups: dict[str, list[str]] = {}
    for name in after:
        groups.setdefault(json.dumps([before[name], after[name]]), []).append(name)
    firsts = {some(names, MOST_NAMES): names[0] for names in groups.values()}
    return {side: {key: result["diff"][side][name] for key, name in firsts.items()} for side in ("before", "after")}
