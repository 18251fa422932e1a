"""Changes koordlet's thresholds in the slo-controller-config ConfigMap."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from .. import _option_types as option_types
from .._k8s import paths
from .._k8s.api import Object
from .._k8s.model.ownership import helm_findings
from .._k8s.selection import list_nodes
from .._k8s.task import Task
from .._values import lenient, releases
from .._values.errors import EvictionError, Finding, enforce
from .._values.listing import some
from .._values.quantity import whole_units
from .evictor import GUARDS, daemonset_path, koordlet_of, nothing_to_restore, with_flags
from .info import reported_memory
from .model.evictor import EvictorOptions
from .model.fields import with_koordlet_defaults
from .model.strategies import KEY, Strategies
from .model.threshold import ThresholdOptions, planned, strategies_of
from .model.view import kill_findings, working_gates

ARGUMENT_SPEC: dict[str, Any] = {
    "settings": option_types.mapping(),
    "strategy": {"type": "str"},
    "node_selector": {"type": "raw"},
    "namespace": {"type": "str", "default": "koordinator-system"},
    "name": {"type": "str", "default": "slo-controller-config"},
    "daemonset": {"type": "str", "default": "koordlet"},
    "version": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "timeout": option_types.text(default="5m"),
    "allow": option_types.some_of(GUARDS),
}


def configure(task: Task, flags: EvictorOptions | None = None) -> dict[str, Any]:
    """Carry out a koordlet_threshold task. `flags` are those that a check takes koordlet to have by then."""
    params, options = task.params, ThresholdOptions.parse(task.params, task.writer)
    allow = lenient.codes(params["allow"], "allow", GUARDS)
    task.limit(lenient.seconds(params["timeout"], "timeout"))
    path = paths.resource("v1", "configmaps", params["name"], namespace=params["namespace"])
    stored = task.api.find(path)
    if stored is None:
        what = f"ConfigMap {params['namespace']}/{params['name']}"
        if options.absent:
            return nothing_to_restore(task, "config_not_found", what)
        raise EvictionError("config_not_found", f"There is no {what}. Set `namespace` and `name`.")
    change = _Change(task, options, allow, flags)
    if task.check_mode:
        change.edit(stored)
    else:
        task.api.update(path, change.edit)
    for finding in change.findings:
        task.warn(finding.message)
    strategies = strategies_of(change.after)
    block = strategies.find(options.strategy)
    return {
        "changed": change.after != change.before,
        "thresholds": with_koordlet_defaults(strategies.merged(block or {})),
        "findings": [finding.as_dict() for finding in change.findings],
        "diff": {"before": strategies_of(change.before).text(), "after": strategies.text()},
    }


class _Change:
    """Plans and checks anew for each attempt to write, since another writer may have got in between."""

    def __init__(self, task: Task, options: ThresholdOptions, allow: list[str], flags: EvictorOptions | None) -> None:
        self._task, self._options, self._allow = task, options, allow
        daemonset = task.api.find(daemonset_path(task.params["namespace"], task.params["daemonset"]))
        if daemonset and flags:
            daemonset = with_flags(daemonset, flags)
        self._koordlet = koordlet_of(daemonset, task.params["version"]) if daemonset else None
        self._release = self._koordlet.release if self._koordlet else releases.release_of(None, task.params["version"])
        self.before: Object = {}
        self.after: Object = {}
        self.findings: list[Finding] = []

    def edit(self, config_map: Object) -> Object:
        self.before, self.after = config_map, planned(config_map, self._options, self._release)
        old, new = strategies_of(self.before), strategies_of(self.after)
        labels = {name: node["metadata"].get("labels") or {} for name, node in self._nodes.items()}
        problems = new.problems(labels)
        self.findings = [*problems, *self._unused(new, labels)]
        if new.document == old.document or self._options.absent:
            return self.after
        # What was wrong before is only reported, so that one bad strategy does not block the repair of another.
        known = old.problems(labels)
        fresh = [finding for finding in problems if finding not in known]
        if fatal := [finding.message for finding in fresh if finding.code == "koordlet_rule"]:
            raise EvictionError("koordlet_rule", " ".join(fatal))
        breached = self._breached(old, new)
        enforce([*fresh, *breached], self._allow, self._task.prefix)
        self.findings += [*breached, *self._warnings(old, new)]
        return self.after

    @cached_property
    def _nodes(self) -> dict[str, Object]:
        return list_nodes(self._task.api)

    def _breached(self, old: Strategies, new: Strategies) -> list[Finding]:
        """The nodes on which, by koordlet's own last report, the change starts evictions at once."""
        over = []
        for name, used in reported_memory(self._task.api).items():
            if name in self._nodes:
                node = self._nodes[name]
                percent = 100 * used // max(1, whole_units(node["status"].get("capacity", {}).get("memory", 0)))
                if _memory_limit(new, node) <= percent < _memory_limit(old, node):
                    over.append(f"{name} ({percent}%)")
        if not over:
            return []
        message = f"Memory use is already at the new threshold on {some(over)}."
        return [Finding("already_breached", f"{message} koordlet would start evicting there at once.")]

    def _unused(self, new: Strategies, labels: Mapping[str, Mapping[str, str]]) -> list[Finding]:
        """Why the thresholds reach no node. That is said on every run, and not only on the one that sets them."""
        strategy, params = self._options.strategy, self._task.params
        if self._options.absent or (self._options.writer.is_policy and not self._options.settings):
            return []
        found = []
        if self._koordlet is None:
            message = f"There is no DaemonSet {params['namespace']}/{params['daemonset']} to act on these thresholds."
            found.append(Finding("koordlet_not_found", f"{message} If koordlet has another name, set `daemonset`."))
        if strategy is not None and all(new.for_node(each)[0] != strategy for each in labels.values()):
            found.append(Finding("strategy_unused", f"Strategy {strategy} applies to no node at present."))
        return found

    def _warnings(self, old: Strategies, new: Strategies) -> list[Finding]:
        strategy = self._options.strategy
        merged = new.merged(new.find(strategy) or {})
        found = helm_findings(self.after, "ConfigMap", f"Run this task after each upgrade, which writes {KEY} anew.")
        if merged["enable"] and not old.merged(old.find(strategy) or {})["enable"]:
            limit = merged["cpuSuppressThresholdPercent"]
            found.append(Finding("cpu_suppression", f"enable also throttles BE pods to keep CPU use under {limit}%."))
        if self._koordlet is not None and merged["enable"]:
            able, idle = working_gates(self._koordlet.settings(), merged)
            found += [*(kill_findings(self._koordlet) if able else ()), *idle]
        return found


def _memory_limit(strategies: Strategies, node: Object) -> float:
    thresholds = strategies.for_node(node["metadata"].get("labels") or {})[1]
    return float(thresholds["memoryEvictThresholdPercent"] if thresholds["enable"] else "inf")
