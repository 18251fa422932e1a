"""Rule 4: which hosts a halted rollout takes back, and to which settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .run import Outcomes, Plan, Run, is_halted


def batches(run: Run, plan: Plan, outcomes: Outcomes) -> list[list[str]]:
    """The last batch goes first. By default a host goes back only if its own policy had the casualty."""
    harmful = {outcome["casualty"] for outcome in outcomes.values() if "casualty" in outcome}
    has_halted = bool(harmful) or (bool(plan["batches"]) and is_halted(run, outcomes))

    def goes_back(host: str) -> bool:
        job, change = run["jobs"][host], outcomes[host].get("change")
        asked = job["options"]["rollback"]
        return bool(change) and (job["policy"] in harmful if asked is None else asked and has_halted)

    found = (list(filter(goes_back, batch["hosts"])) for batch in reversed([*plan["earlier"], *plan["batches"]]))
    return list(filter(None, found))


def undone(before: Mapping[str, Any], after: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    """The settings without one change. A value that someone has set since then is theirs, and stays."""
    found: dict[str, Any] = {}
    for key in {**before, **after, **now}:
        values = [side.get(key) for side in (before, after, now)]
        if any(isinstance(value, Mapping) for value in values):
            found[key] = undone(*(value or {} for value in values)) or None
        else:
            found[key] = values[0] if values[2] == values[1] else values[2]
    return {key: value for key, value in found.items() if value is not None}
