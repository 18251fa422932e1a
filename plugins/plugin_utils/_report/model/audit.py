"""One node's entry in a report: its values and their sources, headroom, drift and findings."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

from ..._document.model.findings import Rated
from ..._k8s.model import policy_record, taints
from ..._k8s.model.nodes import Node
from ..._kubelet.model.advice import with_measurements
from ..._kubelet.model.drift import Drift, drift_finding, drift_from, dropped_from
from ..._kubelet.model.fields import OPTIONS
from ..._kubelet.model.firing_order import Step, firing_order, order_findings
from ..._kubelet.model.guards import breaches
from ..._kubelet.model.headroom import Headroom, headroom_of
from ..._kubelet.model.machine import Machine, machine_of
from ..._kubelet.model.review import review_configz
from ..._kubelet.model.signals import Observation
from ..._kubelet.model.supply import supply_on
from ..._kubelet.model.version import minor_of
from ..._kubelet.model.wanted import Wanted
from ..._node_inventory.model import POOL_LABELS, pool_of
from ..._policy.model.document import Policy
from ..._values.claims import TASK, Writer
from ..._values.errors import Finding
from .conditions import NodeState, state_findings, state_of
from .findings import AT_RESTART, POLICY_INVALID, rated


@dataclass(frozen=True)
class TaintPolicy:
    """What role taints would do to a node. ``listed`` is None if it names no taints."""

    listed: Sequence[taints.Taint] | None
    state: str
    exclusive: bool


@dataclass(frozen=True)
class Subject:
    """A node to report on, and what is wanted of it."""

    name: str
    host: str | None = None
    #: The result of kubelet_eviction_info, even a failed one; empty if the host was not asked.
    info: Mapping[str, Any] = field(default_factory=dict)
    wanted: Mapping[str, Any] = field(default_factory=dict)
    exclusive: bool = False
    #: Whether ``info`` was asked with this policy, so that its drift is the one to report.
    compared_on_host: bool = False
    taints: TaintPolicy | None = None
    accept: Collection[str] = ()
    #: What is known to be wrong before anything is read from the API.
    findings: Sequence[Finding] = ()
    #: The formula of each reservation that is wanted in the node's own size.
    formulas: Mapping[str, str] = field(default_factory=dict)
    writer: Writer = TASK
    #: None if koordlet was not compared.
    koordlet_drift: Sequence[Drift] | None = None
    #: The host's pool in the inventory. Without one, the Node's labels say it.
    pool: str | None = None

    def wanting(self, wanted: Wanted) -> Subject:
        return replace(self, wanted=wanted.settings, formulas=wanted.formulas)

    @property
    def policy(self) -> dict[str, Any]:
        """What the node is compared with, in the form of eviction_policy."""
        listed = self.taints.listed if self.taints and self.taints.state == "present" else None
        return Policy(self.wanted, self.formulas, tuple(listed or ())).as_dict()


class Value(TypedDict):
    setting: str
    value: Any
    source: str | None


class NodeEntry(TypedDict):
    name: str
    host: str | None
    pool: str
    version: str | None
    #: ``host`` and ``api``, as far as each could be read.
    read_from: list[str]
    has_policy: bool
    #: None if it could not be read.
    policy: dict[str, Any] | None
    pending_restart: bool | None
    #: Whether the kubelet would start again and keep its pods; None if that could not be checked.
    survives_restart: bool | None
    #: None if the Node could not be read.
    state: NodeState | None
    machine: Machine | None
    values: list[Value]
    drift: list[Drift]
    signals: dict[str, Headroom]
    resources: dict[str, dict[str, int]]
    firing_order: dict[str, list[Step]]
    findings: list[Rated]
    accepted: list[Rated]
    status: str


def node_entry(
    subject: Subject, facts: Mapping[str, Any], node: Node | None = None, koordlet: Mapping[str, Any] | None = None
) -> NodeEntry:
    """Judge a node from facts shaped like kubelet_eviction_info's result. Without ``settings`` it has only findings."""
    from_host = "sources" in facts
    invalid = any(finding.code == POLICY_INVALID for finding in subject.findings)
    has_settings = bool(subject.wanted or subject.formulas)
    asks = subject.exclusive, subject.taints, invalid, facts.get("drift")
    entry: NodeEntry = {
        "name": subject.name,
        "host": subject.host,
        "pool": pool_of(node or {"metadata": {"name": subject.name}}, POOL_LABELS, subject.pool),
        "version": facts.get("version"),
        "read_from": [source for source, read in (("host", from_host), ("api", node is not None)) if read],
        "has_policy": has_settings or any(asks) or subject.koordlet_drift is not None,
        "policy": None if invalid else subject.policy,
        "pending_restart": facts.get("pending_restart"),
        "survives_restart": None,
        "state": state_of(node) if node else None,
        "machine": facts.get("machine"),
        "values": [],
        "drift": [],
        "signals": {},
        "resources": {},
        "firing_order": {},
        "findings": [],
        "accepted": [],
        "status": "ok",
    }
    given = (*facts.get("findings", ()), *(koordlet or {}).get("findings", ()))
    findings = [*subject.findings, *(Finding(each["code"], each["message"]) for each in given)]
    settings: Mapping[str, Any] = {}
    seen: dict[str, Observation] = {}
    if "settings" in facts:
        verdict = review_configz(facts["version"], facts["settings"], facts["capacity"])
        entry["values"] = list(_values(verdict.settings, facts.get("sources") or {}))
        as_asked = from_host and (subject.compared_on_host or not has_settings)
        if as_asked:
            entry["drift"] = list(facts.get("drift", ()))
        else:
            wanted = Wanted(subject.wanted, subject.formulas).for_size(facts["capacity"] or {})
            entry["drift"] = list(drift_from(verdict.settings, wanted))
            findings = [finding for finding in findings if finding.code not in ("drift", "policy_refused")]
            if node and subject.writer.is_policy:
                listed = Wanted(subject.wanted, subject.formulas).labels
                entry["drift"] += dropped_from(verdict.settings, policy_record.read(node).get("kubelet", ()), listed)
        if subject.exclusive and not as_asked:
            text = "Only the host tells which settings are this collection's, so any that the policy has dropped"
            findings.append(Finding("drift_unknown", f"{text} are not seen."))
        if verdict.starts:
            settings = verdict.settings
            seen = {name: Observation(row["available"], row["capacity"]) for name, row in facts["headroom"].items()}
            machine = entry["machine"] or machine_of({"status": {"capacity": facts["capacity"]}}, {}, {})
            seen = supply_on(machine, settings, seen)
            entry["signals"] = headroom_of(settings, seen)
            entry["firing_order"] = firing_order(settings, seen, koordlet)
            entry["resources"] = facts.get("capacity_split") or verdict.capacity_split
            findings += breaches({"evictionHard": {}, "evictionSoft": {}}, settings, seen)
            findings += with_measurements(verdict.warnings, settings, seen, minor_of(facts["version"]), machine)
            findings += order_findings(entry["firing_order"], koordlet)
    if node:
        findings[:0] = state_findings(node, settings, seen)
    if node and (policy := subject.taints):
        plan = taints.plan(node, policy.listed, state=policy.state, exclusive=policy.exclusive, writer=subject.writer)
        entry["drift"] += _taint_drift(plan)
        findings += taints.unclaimed_in(plan) if subject.writer.is_policy else ()
    entry["drift"] += subject.koordlet_drift or ()
    findings += map(drift_finding, entry["drift"])
    if facts.get("trial_seconds_left"):
        text = f"Some of the values are those of a trial, which ends in {facts['trial_seconds_left']:.0f} s."
        findings.append(Finding("trial_in_force", text))
    findings += _restart_findings(facts.get("next_restart") or {}, node)
    if any(finding.code in AT_RESTART for finding in findings):
        entry["survives_restart"] = False
    elif (facts.get("next_restart") or {}).get("pods_checked"):
        entry["survives_restart"] = None if any(each.code == "startup_probe_unproven" for each in findings) else True

    for finding in sorted((rated(each.as_dict()) for each in dict.fromkeys(findings)), key=lambda f: f["severity"]):
        entry["accepted" if finding["code"] in subject.accept else "findings"].append(finding)
    entry["status"] = entry["findings"][0]["severity"] if entry["findings"] else "ok"
    return entry


def _values(settings: Mapping[str, Any], sources: Mapping[str, Any]) -> Iterator[Value]:
    for option in OPTIONS.values():
        value, source = settings[option.name], sources.get(option.name)
        if option.is_map:
            for key in sorted(value):
                yield {"setting": f"{option.name}[{key}]", "value": value[key], "source": (source or {}).get(key)}
        elif value or option.default is not None or source not in (None, "default"):
            yield {"setting": option.name, "value": value, "source": source}


def _restart_findings(next_restart: Mapping[str, Any], node: Node | None) -> Iterator[Finding]:
    if node and next_restart.get("pods_checked") is False:
        text = "Whether the pods would survive a restart of the kubelet is unknown, as they could not be listed."
        yield Finding("restart_not_checked", text)
    for each in next_restart.get("next_release", ()):
        yield Finding("stops_after_upgrade", f"On the next minor release of Kubernetes: {each['message']}")


def _taint_drift(plan: taints.Plan) -> Iterator[Drift]:
    """What node_taint would add, replace and remove."""
    new, old = ({(each["key"], each["effect"]): each for each in side} for side in (plan.added, plan.removed))
    for slot in {**new, **old}:
        wanted, running = (taints.format_taint(side[slot]) if slot in side else None for side in (new, old))
        yield {"setting": f"taints[{':'.join(slot)}]", "wanted": wanted, "running": running}
