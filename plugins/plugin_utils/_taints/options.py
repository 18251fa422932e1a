"""The options that the modules for taints and drains have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._k8s.model.taints import EFFECTS, Taint, parse_taints
from .._k8s.task import Task
from .._values import lenient
from .._values.errors import EvictionError

_DEFAULT_TIMEOUT = 300


def timeout_of(params: Mapping[str, Any]) -> float:
    """Read the option ``timeout``, in seconds."""
    return _DEFAULT_TIMEOUT if lenient.is_blank(params["timeout"]) else lenient.seconds(params["timeout"], "timeout")


def optional_count(params: Mapping[str, Any], option: str) -> int | None:
    """Read a number that is not negative, or None if the option is blank."""
    return None if lenient.is_blank(params[option]) else lenient.integer(params[option], option, minimum=0)


def wanted_taints(task: Task, given: object, option: str, effects: Sequence[str] = EFFECTS) -> list[Taint] | None:
    """Read taints under ``state`` and ``exclusive``. None means that they were left out.

    An empty list is not the same: one that a playbook computed must not strip a fleet of its taints.
    """
    removing, exclusive = task.params["state"] == "absent", task.params["exclusive"]
    if removing and exclusive:
        raise EvictionError("invalid_option", "exclusive needs state: present. To remove all our taints, omit taints.")
    if given is None:
        if not (removing or exclusive):
            raise EvictionError("invalid_option", f"{option} is required, unless state is absent or exclusive is set.")
        return None
    wanted = parse_taints(given, option, removing=removing, effects=effects)
    if not (wanted or exclusive or task.writer.is_policy):
        outcome = (
            "removed. To remove all of this collection's taints, leave it out or give null" if removing else "added"
        )
        task.warn(f"no_taints_listed: a list of taints is empty, so nothing is {outcome}.")
    return wanted
