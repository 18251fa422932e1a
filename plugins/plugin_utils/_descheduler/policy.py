"""Changes a descheduler's policy, restarts a Deployment so that it reads it, and undoes a change that breaks it."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Mapping
from typing import Any

from .._k8s import paths
from .._k8s.api import DRY_RUN, Object
from .._k8s.model.ownership import ANNOTATION, Ledger, annotate, annotation, helm_findings
from .._k8s.task import Task
from .._k8s.workloads import Rollout, is_underway
from .._values import lenient, releases
from .._values.errors import EvictionError, Finding, enforce
from .._yaml.reader import load_document
from .._yaml.syntax import unread_parts
from . import original_text
from .discovery import Installation, Reader, discover, not_found
from .model import validation
from .model.options import PolicyOptions
from .model.policy import edited
from .model.warnings import ignored, warnings_of

#: On a Deployment's template: the policy that its pods were started for.
CHECKSUM = "headroom.eviction/policy-sha256"

GUARDS = ("unknown_plugin",)


def configure(task: Task) -> dict[str, Any]:
    """Carry out a descheduler_policy task."""
    options, timeout = PolicyOptions.parse(task.params), lenient.seconds(task.params["timeout"], "timeout")
    task.limit(2 * timeout)  # the restart, and its undoing
    name = None if lenient.is_blank(task.params["name"]) else task.params["name"]
    found = discover(task.api, task.params["namespace"], name)
    if found is None:
        missing = not_found(task.params["namespace"], name)
        if options.absent:
            task.warn(f"descheduler_not_found: nothing was restored. {missing.message}")
            return {"changed": False}
        raise missing
    change = _Change(task, found, options)
    change.edit(task.api.get(found.path))
    stale = change.stale_deployments()
    if not task.check_mode:
        change.apply(stale, timeout)
    for finding in change.findings:
        task.warn(f"{finding.code}: {finding.message}")
    return {
        "changed": change.written or bool(stale),
        "policy": load_document(found.text(change.after), found.label),
        "config_map": found.config_map,
        "restarted": [reader.name for reader in stale],
        "version": releases.describe(change.release),
        "findings": [finding.as_dict() for finding in change.findings],
        "diff": {"before": found.text(change.before), "after": found.text(change.after)},
    }


class _Change:
    def __init__(self, task: Task, found: Installation, options: PolicyOptions) -> None:
        self._task, self._api, self._found, self._options = task, task.api, found, options
        self._allow = lenient.codes(task.params["allow"], "allow", GUARDS)
        self.release = found.release(task.params["version"])
        self.before: Object = {}
        self.after: Object = {}
        self.findings: list[Finding] = []

    @property
    def written(self) -> bool:
        return self.before != self.after

    def edit(self, config_map: Object) -> Object:
        """Plan and check. This runs again for each attempt to write, so that a concurrent edit is kept."""
        found, text = self._found, self._found.text(config_map)
        old = load_document(text, found.label)
        validation.check_shape(old, found.label)
        self.before, self.after = config_map, copy.deepcopy(config_map)
        new = edited(old, self._options, Ledger(self.after), self.release)
        problems = [*validation.problems(new, self.release), *self._missing_classes(new)]
        if fatal := [finding.message for finding in problems if finding.code == "invalid_policy"]:
            raise EvictionError("invalid_policy", f"The descheduler would not start. {' '.join(fatal)}")
        self.findings = [
            *enforce(problems, self._allow),
            *warnings_of(new, self.release),
            *map(ignored, unread_parts(text)),
        ]
        for reader in found.readers:
            if reader.hindrance:
                self.findings.append(Finding("descheduler_idle", f"{reader.hindrance}, so it evicts nothing."))
        original_text.write_policy(found, config_map, self.after, new)
        if found.text(self.after) != text:
            self.findings += helm_findings(config_map, "ConfigMap", "Put the same in its deschedulerPolicy value.")
            if not found.readers:
                message = f"No Deployment or CronJob reads {found.label}; restart whatever does."
                self.findings.append(Finding("no_reader", message))
        return self.after

    def stale_deployments(self) -> list[Reader]:
        """Those that run another policy, which includes the case of a run that ended before its restart."""
        edits = self._found.text(self.before) != self._found.text(self.after)
        managed = edits or annotation(self.before["metadata"], ANNOTATION) is not None
        return [
            reader
            for reader in self._found.readers
            if reader.kind == "Deployment"
            and (started := _checksum_of(reader.workload["spec"]["template"])) != self._checksum()
            and (managed or started is not None)
        ]

    def apply(self, stale: list[Reader], timeout: float) -> None:
        awaited = [
            each
            for each in self._found.readers
            if each in stale or (each.kind == "Deployment" and is_underway(each.workload))
        ]
        for reader in awaited:
            if reader.workload["spec"].get("paused"):
                raise EvictionError(
                    "deployment_paused", f"Deployment {reader.name} is paused and cannot restart. Resume it."
                )
        for reader in stale:
            # A dry run first, so that a missing permission shows while nothing is written.
            self._api.request("PATCH", reader.path, _restart(self._checksum()), query=DRY_RUN)
        rollouts = [
            Rollout(self._api, each.path, _checksum_of, timeout) for each in awaited if self._task.params["wait"]
        ]
        self._api.update(self._found.path, self.edit)
        for reader in stale:
            self._api.patch(reader.path, _restart(self._checksum()))
        for rollout in rollouts:
            rollout.finish((lambda: self._restore(stale)) if stale else None)

    def _restore(self, restarted: list[Reader]) -> bool:
        found = self._found

        def edit(config_map: Object) -> None:
            if found.text(config_map) == found.text(self.after):
                config_map["data"][found.key] = found.text(self.before)
                for key in (ANNOTATION, original_text.ANNOTATION):
                    annotate(config_map["metadata"], key, annotation(self.before["metadata"], key))

        if found.text(self._api.update(found.path, edit)) != found.text(self.before):
            return False
        for reader in restarted:
            self._api.patch(reader.path, _restart(_checksum_of(reader.workload["spec"]["template"])))
        return True

    def _checksum(self) -> str:
        return hashlib.sha256(self._found.text(self.after).encode()).hexdigest()

    def _missing_classes(self, policy: Object) -> list[Finding]:
        """The descheduler looks a priorityThreshold's class up at start, and exits if there is none."""
        thresholds = [
            (config.get("args") or {}).get("priorityThreshold")
            for profile in policy.get("profiles") or ()
            for config in profile.get("pluginConfig") or ()
        ]
        names = {str(each["name"]) for each in thresholds if isinstance(each, dict) and each.get("name")}
        return [
            Finding("invalid_policy", f"priorityThreshold names {name}, which is not a PriorityClass.")
            for name in sorted(names)
            if self._api.find(paths.resource("scheduling.k8s.io/v1", "priorityclasses", name)) is None
        ]


def _checksum_of(pod: Mapping[str, Any]) -> str | None:
    return annotation(pod.get("metadata") or {}, CHECKSUM)


def _restart(checksum: str | None) -> Object:
    return {"spec": {"template": {"metadata": {"annotations": {CHECKSUM: checksum}}}}}
