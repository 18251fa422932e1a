"""What a turn is about to change, in the form in which it can be watched and taken back."""

from __future__ import annotations

from collections.abc import Sequence

from ..._k8s.model import taints
from ..._values import lenient
from .node_record import Change
from .run import Job, Result
from .soak import STATES, SoakFinding, seconds_needed


def change_of(
    job: Job, check: Result, tainting: taints.Plan | None, earlier: Change | None, present: Sequence[SoakFinding]
) -> Change:
    """`check` is the kubelet's. An `earlier` change, whose soak never passed, stays part of this one."""
    plan, name = tainting or taints.Plan([], [], [], []), taints.format_taint
    change = Change(
        policy=job["policy"],
        on_top_of=[],
        before=check.get("owned_before"),
        after=check.get("owned_after"),
        on_trial=not lenient.is_blank((job["kubelet"] or {}).get("revert_after")),
        taints_added=list(map(name, plan.added)),
        taints_removed=sorted(set(map(name, plan.removed)) & set(map(name, plan.owned_before))),
        claims={**check.get("claims_before", {}), **taints.claims_of(plan.owned_before)},
        soak=0,
        known=sorted({each.key for each in present}),
        passed=False,
    )
    if earlier:
        change["on_top_of"] = sorted({earlier["policy"], *earlier["on_top_of"]} - {job["policy"]})
        change["claims"] = {**change["claims"], **earlier["claims"]}
        change["taints_added"] += earlier["taints_added"]
        change["taints_removed"] += earlier["taints_removed"]
        if earlier["after"] is not None:
            change["before"] = earlier["before"]
            change["after"] = earlier["after"] if change["after"] is None else change["after"]
        if "rollout_halted" not in job["options"]["allow"]:
            # What has come up since the earlier change counts, though another policy answers only for what lasts.
            past = [each.key for each in present if earlier["policy"] != job["policy"] and each.kind not in STATES]
            change["known"] = sorted({*earlier["known"], *past})
    change["soak"] = seconds_needed(change["before"], change["after"])
    return change
