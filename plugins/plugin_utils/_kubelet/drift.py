"""Drift as kubelet_eviction sees it: there is some exactly when its plan for the policy would change the node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .._values.claims import TASK, UNCLAIMED, Writer
from .._values.errors import EvictionError, Finding
from . import managed_files
from .model.drift import Drift, drift_finding, drift_from
from .model.values import entries, label, lookup, unmet
from .observation import Observed
from .plan import Plan, plan


def drift_of(
    seen: Observed, wanted: Mapping[str, Any], exclusive: bool, write_to: str, writer: Writer = TASK
) -> tuple[list[Drift], list[Finding]]:
    """Return the drift and its findings, among them why the policy could not be applied, if it could not."""
    if not (wanted or exclusive or writer.is_policy):
        return [], []
    drift = list(drift_from(seen.running.settings, wanted))
    try:
        planned = plan(seen, dict(wanted), exclusive, write_to, writer)
    except EvictionError as error:
        refusal = Finding("policy_refused", f"Applying the policy would fail with {error.code}. {error.message}")
        return drift, [*map(drift_finding, drift), refusal]
    if planned.changed and not planned.only_claims:
        drift += _unlisted(seen, wanted, planned)
        named = {item["setting"] for item in drift}
        for item in drift_from(seen.on_disk.settings, wanted):
            if item["setting"] not in named:
                drift.append({**item, "running": item["wanted"], "cause": "files"})
        if not drift and planned.writes:
            files = ", ".join(sorted(planned.writes))
            drift.append({"setting": files, "wanted": None, "running": None, "cause": "files"})
        elif not drift:
            drift.append({"setting": seen.facts.unit, "wanted": "running", "running": "stopped"})
    elif (trial := seen.facts.trial) and not unmet(trial["note"]["wanted"], wanted):
        for name, key, value in entries(trial["note"]["wanted"]):
            drift.append({"setting": label(name, key), "wanted": value, "running": value, "cause": "trial"})
    return drift, [*map(drift_finding, drift), *(each for each in planned.warnings if each.code == UNCLAIMED)]


def _unlisted(seen: Observed, wanted: Mapping[str, Any], planned: Plan) -> Iterator[Drift]:
    listed = {entry[:2] for entry in entries(wanted)}
    owned, staying = (managed_files.remove(sources)[1] for sources in (seen.sources, planned.after))
    for name, key, _value in unmet(owned, staying):
        if (name, key) not in listed:
            after, now = lookup(planned.review.settings, name, key), lookup(seen.running.settings, name, key)
            yield {"setting": label(name, key), "wanted": after, "running": now, "cause": "unlisted"}
