"""One node's entry in a report: its values and their sources, headroom, drift and findings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._kubelet.model.drift import drift_finding, drift_from
from ..._kubelet.model.fields import OPTIONS
from ..._kubelet.model.firing_order import firing_order, order_findings
from ..._kubelet.model.guards import breaches
from ..._kubelet.model.headroom import headroom_of
from ..._kubelet.model.review import review_configz
from ..._kubelet.model.signals import Observation

Entry = dict[str, Any]

#: The node could not be read, wholly or in part.
UNREADABLE = ("node_unreadable", "host_unreadable")
#: Pods or the node are at risk now, or the node is not as wanted. Every other finding is a warning.
ERRORS = (
    *UNREADABLE,
    *("kubelet_not_running", "kubelet_unreachable", "will_not_start"),
    *("drift", "already_breached", "no_memory_threshold", "always_fires"),
)


def rated(finding: Mapping[str, str]) -> dict[str, str]:
    """Add the severity to a finding."""
    severity = "error" if finding["code"] in ERRORS else "warning"
    return {"severity": severity, "code": finding["code"], "message": finding["message"]}


def node_entry(name: str, facts: Mapping[str, Any], wanted: Mapping[str, Any], koordlet: Entry | None) -> Entry:
    """Judge a node from facts shaped like kubelet_eviction_info's result. Without ``settings`` it has only findings."""
    entry: Entry = {
        "name": name,
        "version": facts.get("version"),
        "pending_restart": facts.get("pending_restart"),
        **{key: [] for key in ("values", "drift")},
        **{key: {} for key in ("signals", "resources", "firing_order")},
    }
    # Drift is judged here, against the report's own policy.
    findings = [finding for finding in facts.get("findings", ()) if not (wanted and finding["code"] == "drift")]
    findings += (koordlet or {}).get("findings", ())
    verdict = review_configz(facts["version"], facts["settings"], facts["capacity"]) if "settings" in facts else None
    if verdict is not None:
        entry["values"] = list(_values(verdict.settings, facts.get("sources") or {}))
        entry["drift"] = list(drift_from(verdict.settings, wanted))
        findings += [drift_finding(item).as_dict() for item in entry["drift"]]
    if verdict is not None and verdict.starts:
        seen = {signal: Observation(row["available"], row["capacity"]) for signal, row in facts["headroom"].items()}
        entry["signals"] = headroom_of(verdict.settings, seen)
        entry["firing_order"] = firing_order(verdict.settings, seen, koordlet)
        entry["resources"] = facts.get("capacity_split") or verdict.capacity_split
        breached = breaches({"evictionHard": {}, "evictionSoft": {}}, verdict.settings, seen)
        own = [*breached, *verdict.warnings, *order_findings(entry["firing_order"], koordlet)]
        findings += [finding.as_dict() for finding in own]
    unique = {(finding["code"], finding["message"]): rated(finding) for finding in findings}
    entry["findings"] = sorted(unique.values(), key=lambda finding: finding["severity"])
    entry["status"] = entry["findings"][0]["severity"] if unique else "ok"
    return entry


def _values(settings: Mapping[str, Any], sources: Mapping[str, Any]) -> Iterator[Entry]:
    for field in OPTIONS.values():
        value, source = settings[field.name], sources.get(field.name)
        if field.is_map:
            for key in sorted(value):
                yield {"setting": f"{field.name}[{key}]", "value": value[key], "source": (source or {}).get(key)}
        elif value or field.default is not None or source not in (None, "default"):
            yield {"setting": field.name, "value": value, "source": source}
