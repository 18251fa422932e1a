"""Drift as kubelet_eviction sees it: there is some exactly when its plan for the policy would change the node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._values.errors import EvictionError, Finding
from . import managed_files
from .model.drift import Drift, drift_finding, drift_from
from .model.values import entries, label, lookup
from .observation import Observed
from .plan import plan


def drift_of(
    seen: Observed, wanted: Mapping[str, Any], exclusive: bool, write_to: str
) -> tuple[list[Drift], list[Finding]]:
    """Return the drift and its findings, among them why the policy could not be applied, if it could not."""
    if not wanted and not exclusive:
        return [], []
    running = seen.running.settings
    drift = list(drift_from(running, wanted))
    try:
        planned = plan(seen, dict(wanted), exclusive, write_to)
    except EvictionError as error:
        refusal = Finding("policy_refused", f"Applying the policy would fail with {error.code}. {error.message}")
        return drift, [*map(drift_finding, drift), refusal]
    if planned.changed:
        listed = {entry[:2] for entry in entries(wanted)}
        for name, key, _value in entries(managed_files.remove(seen.sources)[1]) if exclusive else ():
            if (name, key) not in listed:
                after, now = lookup(planned.review.settings, name, key), lookup(running, name, key)
                drift.append({"setting": label(name, key), "wanted": after, "running": now, "cause": "unlisted"})
        named = {item["setting"] for item in drift}
        for item in drift_from(seen.on_disk.settings, wanted):
            if item["setting"] not in named:
                drift.append({**item, "running": item["wanted"], "cause": "files"})
        if not drift:
            files = ", ".join(sorted(planned.writes)) or "The kubelet's configuration"
            drift.append({"setting": files, "wanted": None, "running": None, "cause": "files"})
    return drift, list(map(drift_finding, drift))
