"""Compares koordlet with the hosts' policies, as configure would."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._k8s.task import Task
from .._policy.host import asks_of_koordlet, wanted_koordlet, writer_of
from .._policy.koordlet import Installed
from .._policy.variables import HostVariables
from .._values.claims import Writer
from .._values.errors import EvictionError, Finding
from .model.audit import Subject

Wanted = tuple[Mapping[str, Any], Writer]


def with_koordlet(task: Task, subjects: Sequence[Subject], hosts: Sequence[HostVariables]) -> list[Subject]:
    """Add the drift to each host that has a koordlet part, or whose dropped part nobody else asks for."""
    wanted: dict[str, Wanted] = {}
    for host in hosts:
        with suppress(EvictionError):  # The subject says what is wrong with the policy.
            if (given := wanted_koordlet(host)) is not None:
                wanted[host.name] = given, writer_of(host)
    silent = {name for name, (part, _writer) in wanted.items() if not asks_of_koordlet(part)}
    groups: dict[str, list[str]] = {}
    for name, (part, writer) in wanted.items():
        groups.setdefault(json.dumps([part, writer.by], sort_keys=True), []).append(name)
    found: dict[str | None, dict[str, Any]] = {}
    for names in groups.values():
        part, writer = wanted[names[0]]
        try:
            installed = Installed.read(task.api, part)
            if names[0] in silent:
                if not installed.goes_back(silent, wanted, hosts[0].raw("groups")["all"]):
                    continue
                names = sorted(installed.hosts.intersection(names))
            added = {
                "koordlet_drift": list(installed.drift(part, writer)),
                "findings": installed.unclaimed(part, writer),
            }
        except EvictionError as error:
            names = [name for name in names if name not in silent]
            added = {
                "findings": [Finding("drift_unknown", f"koordlet was not compared with the policy: {error.message}")]
            }
        found |= dict.fromkeys(names, added)
    return [
        replace(each, **{**found[each.host], "findings": [*each.findings, *found[each.host]["findings"]]})
        if each.host in found
        else each
        for each in subjects
    ]
