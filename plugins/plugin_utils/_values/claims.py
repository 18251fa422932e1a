"""Whether a policy or a task set a value. A policy takes back what an earlier one set, and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from .errors import Finding
from .listing import some

Author = Literal["policy", "task"]
UNCLAIMED = "origin_unknown"


class Claim(TypedDict, total=False):
    """Empty for a value of a release before 0.3.0. `task_value` comes back when the policy drops the setting."""

    by: Author
    task_value: Any


Claims = Mapping[str, Claim]


@dataclass(frozen=True)
class Writer:
    """Who asks for a change. A rollback gives its values the claims that they had before, in `restored`."""

    by: Author = "task"
    restored: Claims | None = None

    @property
    def is_policy(self) -> bool:
        return self.by == "policy"

    def reconcile(
        self,
        held: Mapping[str, Any],
        claims: Claims,
        wanted: Mapping[str, Any],
        same: Callable[[str], bool] | None = None,
    ) -> tuple[dict[str, Any], dict[str, Claim]]:
        """From the collection's values and their claims to what both become. `same` compares held and wanted."""
        values, after = dict(held), {key: claims.get(key, Claim()) for key in held}
        for key in [key for key in held if self.is_policy and key not in wanted and after[key].get("by") == "policy"]:
            if "task_value" in after[key]:
                values[key], after[key] = after[key]["task_value"], Claim(by="task")
            else:
                del values[key], after[key]
        for key in wanted:
            claim = after.get(key, Claim())
            if claim.get("by") != "task":
                after[key] = self._claim(key, claim)
            elif self.is_policy and not (same(key) if same else held[key] == wanted[key]):
                after[key] = Claim(by="policy", task_value=held[key])
        return {**values, **wanted}, {key: claim for key, claim in after.items() if claim}

    def _claim(self, key: str, earlier: Claim) -> Claim:
        if self.restored is not None:
            return self.restored.get(key, earlier)
        return {**earlier, "by": "policy"} if self.is_policy else Claim(by="task")


TASK, POLICY = Writer("task"), Writer("policy")


def claim_in(entry: Mapping[str, Any]) -> Claim:
    """The claim among the keys of a record's entry."""
    claim = Claim(by=entry["by"]) if entry.get("by") in ("policy", "task") else Claim()
    return {**claim, "task_value": entry["task_value"]} if claim and "task_value" in entry else claim


def unclaimed(names: Iterable[str], removal: str) -> list[Finding]:
    """The warning for values that have no claim, and that the policy lacks."""
    if not (listed := sorted(names)):
        return []
    message = (
        f"The policy lacks {some(listed)}, which an earlier release set without recording whether a policy or a task "
        f"asked for it, so it stays. To keep it, add it to the policy. To remove it, run configure once with {removal}."
    )
    return [Finding(UNCLAIMED, message)]
