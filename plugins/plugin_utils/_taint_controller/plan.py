"""From a task's options and a host's manifests to the files to write. Nothing here has an effect."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._node.static_pods import RECORD
from .._k8s.model.ownership import Ledger
from .._values import lenient
from .._values.errors import EvictionError
from . import model
from .manifest import Manifest, find_manifest

_FLAGS = {model.API_SERVER: tuple(model.TOLERATIONS.values()), model.MANAGER: (model.CONTROLLERS,)}


@dataclass
class Plan:
    """`manifests` are in the order in which they must come up. `before` and `after` are keyed by option."""

    manifests: list[Manifest] = field(default_factory=list)
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)
    read: dict[str, bytes | None] = field(default_factory=dict)
    writes: dict[str, bytes | None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def restarts(self) -> list[str]:
        return [manifest.program for manifest in self.manifests if manifest.edited]


def wanted_settings(params: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, in canonical form."""
    wanted: dict[str, Any] = {
        option: lenient.whole_seconds(params[option], option)
        for option in model.TOLERATIONS
        if not lenient.is_blank(params[option])
    }
    if not lenient.is_blank(params["enabled"]):
        wanted["enabled"] = lenient.boolean(params["enabled"], "enabled")
    if params["state"] == "absent" and wanted:
        raise EvictionError("invalid_option", f"state: absent restores everything; leave out {', '.join(wanted)}.")
    return wanted


def make_plan(survey: Mapping[str, Any], folder: str, wanted: Mapping[str, Any], release_rest: bool) -> Plan:
    """With `release_rest`, what was set earlier and is not in `wanted` gets its original back."""
    record = base64.b64decode(survey["record"]["content"]) if survey["record"] else None
    ledger = Ledger.from_file(record, RECORD)  # a file, so that the manifests gain nothing
    plan = Plan(read={RECORD: record})
    plan.manifests = [find_manifest(survey["manifests"], program, folder) for program in _FLAGS]
    plan.before = _settings(*plan.manifests)
    server, manager = plan.manifests
    lines = {flag: manifest.line for manifest in plan.manifests for flag in _FLAGS[manifest.program]}

    for flag in [flag for flag in lines if flag in ledger.entries]:
        if model.stored(lines[flag], flag) != ledger.entries[flag]["set"]:
            del ledger.entries[flag]
            plan.warnings.append(f"--{flag} was rewritten since this module set it; that value is now the original.")
    flags = model.api_server_flags(server.line, wanted)
    if "enabled" in wanted:
        flags.update(model.manager_flags(manager.line, manager.release, wanted["enabled"]))
    kept = {model.TOLERATIONS.get(option, model.CONTROLLERS) for option in wanted}
    writes = ledger.plan(
        lambda flag: model.stored(lines[flag], flag),
        flags,
        lambda flag: release_rest and flag in lines and flag not in kept,
    )
    for flag, value in writes.items():
        model.store(lines[flag], flag, value)

    plan.after = _settings(server, manager)
    for manifest in plan.manifests:
        plan.read[manifest.path] = manifest.content
        if manifest.edited:
            plan.writes[manifest.path] = manifest.render()
    text = ledger.text()
    if (new_record := text.encode() if text else None) != record:
        plan.writes[RECORD] = new_record
    if wanted.keys() & model.TOLERATIONS.keys() and not model.adds_tolerations(server.line):
        plan.warnings.append("The admission plugin DefaultTolerationSeconds is off, so these seconds reach no pod.")
    return plan


def _settings(server: Manifest, manager: Manifest) -> dict[str, Any]:
    return {"enabled": model.evicts(manager.line, manager.release), **model.toleration_seconds(server.line)}
