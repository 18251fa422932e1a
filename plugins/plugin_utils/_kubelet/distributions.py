"""The layouts that there are, and the facts that one of them makes of a node's survey."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ...module_utils._node.kubelet_facts import (
    CHECKPOINTS,
    CLOCK_TICK,
    OWN_CONFIG_DIR,
    OWN_DROP_IN,
    OWN_FLAG,
    RECORD,
    KubeletFacts,
    Survey,
    own_unit_file,
)
from .._node_action import Step
from .._values.errors import EvictionError
from .layouts import base
from .layouts.base import Disk, Layout

#: Every kubelet's own flags lead to its files.
_FLAGS = base.search("", leads=[(r"""^--config(?:[-_]dir)?[=\n ]["']?([^\n"']+)""", ["{}"])])
_FLAG_OF = {"config_file": "--config", "config_dir": "--config-dir"}
#: A file can name a file that names a file, but no further.
_MOST_SURVEYS = 4
#: What a survey says about the node whatever its layout.
_COMMON = {each.name for each in fields(Survey)} & {each.name for each in fields(KubeletFacts)} - {"folders", "files"}


@cache
def layouts() -> dict[str, Layout]:
    """By name, in the order in which they are tried."""
    found: set[type[Layout]] = set()
    for path in Path(base.__file__).parent.glob("*.py"):
        members = vars(import_module(f".{path.stem}", base.__package__)).values()
        found |= {each for each in members if isinstance(each, type) and issubclass(each, Layout) and each.name}
    return {each.name: each() for each in sorted(found, key=lambda each: (each.rank, each.name))}


def discover(step: Step, timeout: float, service: str | None, given: Mapping[str, str]) -> KubeletFacts:
    """Survey the node, and again if the layout needs more. `given` holds the task's config_file and config_dir."""
    known = layouts().values()
    searches = [_FLAGS, *(each.search for each in reversed(known))]
    services = [service] if service else sorted({unit for each in known for unit in each.units})
    request = {"timeout": timeout, "services": services, "searches": searches, "given": list(given.values())}
    paths: list[str] = []
    root_dir = None
    for _attempt in range(_MOST_SURVEYS):
        survey = Survey(**step("survey", **request, paths=paths, root_dir=root_dir))
        facts, unsurveyed = interpret(survey, given)
        if not unsurveyed:
            return facts
        paths, root_dir = [*paths, *unsurveyed], facts.root_dir
    raise EvictionError("node_busy", f"The files of {survey.unit} keep changing while they are read.")


def contents(files: Mapping[str, Mapping[str, Any] | None]) -> dict[str, bytes | None]:
    return {path: base64.b64decode(file["content"]) if file else None for path, file in files.items()}


def interpret(survey: Survey, given: Mapping[str, str]) -> tuple[KubeletFacts, list[str]]:
    """The facts, and the paths without which they are incomplete."""
    layout = next(each for each in layouts().values() if each.recognises(survey))
    facts, unsurveyed = _describe(layout, survey, given)
    if facts.started_at is not None and not unsurveyed:
        _compare_with_start(layout, facts, survey, given)
    return facts, unsurveyed


def _describe(layout: Layout, survey: Survey, given: Mapping[str, str]) -> tuple[KubeletFacts, list[str]]:
    disk = Disk(survey, contents(survey.files))
    facts = KubeletFacts(
        **{name: getattr(survey, name) for name in _COMMON},
        layout=layout.name,
        started_at=survey.main["started_at"] if survey.main else None,
        hosts_control_plane=survey.has_api_server,
        launcher_origin=survey.command[0][1],
    )
    layout.describe(facts, disk)
    version = re.search(r"\bv(1\.\d+\.\d+)", layout.version(disk))
    if version is None:
        raise EvictionError("kubelet_not_found", f"Cannot tell the version of the kubelet that {facts.unit} starts.")
    facts.version, facts.uptime = version[1], survey.time - facts.started_at if facts.started_at else 0
    for option, path in given.items():
        setattr(facts, option, _on_host(disk, option, path, getattr(facts, option)))

    folder = facts.config_dir or OWN_CONFIG_DIR
    facts.folders.append(folder)
    facts.drop_ins = [path for path in disk.listing(folder) if path.endswith(".conf")]
    ours = (RECORD, own_unit_file(facts.unit), f"{folder}/{OWN_DROP_IN}", f"{OWN_CONFIG_DIR}/{OWN_DROP_IN}")
    checkpoints = (f"{facts.root_dir}/{name}" for name in CHECKPOINTS.values())
    for path in (*read_paths(facts), *facts.drop_ins, *ours, *checkpoints):
        facts.files[path] = None if disk.content(path) is None else survey.files[path]
    return facts, disk.unsurveyed


def read_paths(facts: KubeletFacts) -> list[str]:
    """The files that a start reads by their names, as opposed to those that it finds in a folder."""
    return [path for path in (facts.config_file, *facts.launcher_files, *facts.originals.values()) if path]


def _on_host(disk: Disk, option: str, path: str, named: str | None) -> str | None:
    """The task's path, if it is the one that the kubelet knows by the name `named`."""
    survey = disk.survey
    if path == named or (named is None and option == "config_dir" and path == OWN_CONFIG_DIR):
        return named
    if named is not None:
        absent = disk.content(named) is None and named not in survey.folders
        # A kubelet that is down, or that a container engine runs, cannot be asked what it sees.
        if named in survey.aliases.get(path, ()) or (absent and not survey.kubelet):
            return path
        if disk.unsurveyed:
            return named
    reads = f"reads {named}, which is something else" if named else f"has no {_FLAG_OF[option]} of its own"
    raise EvictionError(
        "source_not_read",
        f"{option} is {path}, but the kubelet of {survey.unit} {reads}. Leave "
        f"{option} out, unless the kubelet runs in a container and the host knows that very place by another path.",
    )


def _compare_with_start(layout: Layout, facts: KubeletFacts, survey: Survey, given: Mapping[str, str]) -> None:
    """Find what was written since the running kubelet read it, and what it held then if the node remembers."""
    seen = survey.seen_changes if layout.shows_its_start else None
    facts.unit_changes = [
        *(survey.presumed_changes if seen is None else seen),
        *([f"the program {survey.replaced_kubelet}"] if survey.replaced_kubelet else []),
    ]

    def written(dates: Mapping[str, float], paths: list[str]) -> list[str]:
        read = [path for path in dict.fromkeys(paths) if path not in facts.generated]
        return [path for path in read if dates.get(path, 0) > layout.read_at(facts, survey, path) + CLOCK_TICK]

    paths = [*read_paths(facts), *facts.drop_ins]
    facts.edited = written(survey.changed_at, [*paths, *facts.folders])
    reads_ours = OWN_FLAG in (survey.kubelet["command_line"] if survey.kubelet else ())
    if not facts.config_dir and not reads_ours and not facts.files[own_unit_file(facts.unit)]:
        facts.edited = [path for path in facts.edited if not path.startswith(OWN_CONFIG_DIR)]
    elif (folder := facts.folders[-1]) not in survey.folders:
        facts.edited.append(folder)
    elif survey.kubelet and not facts.config_dir and reads_ours != bool(facts.files[own_unit_file(facts.unit)]):
        facts.edited.append(own_unit_file(facts.unit))

    note = survey.remembered
    if note and not written(note["changed_at"], [path for path in note["files"] if path != own_unit_file(facts.unit)]):
        then = replace(survey, files={**survey.files, **note["files"]}, folders={**survey.folders, **note["folders"]})
        at_start, unsurveyed = _describe(layout, then, given)
        if not unsurveyed and set(read_paths(at_start)) <= {*note["files"]}:
            old, new = contents(at_start.files), contents(facts.files)
            compared = dict.fromkeys((*paths, *read_paths(at_start), *at_start.drop_ins, own_unit_file(facts.unit)))
            facts.edited = [path for path in compared if path not in facts.generated and old.get(path) != new.get(path)]
            facts.at_start = at_start if facts.edited else None
