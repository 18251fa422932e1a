"""The names of this collection's variables. A role's argument spec is the one list of its own."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

ROLES = Path(__file__).parents[3] / "roles"

#: The variables that belong to no one role: those of a run, and those that describe a host to every role.
RUN_VARIABLES = (
    "eviction_hosts",
    "eviction_batch_size",
    "eviction_zone_label",
    "eviction_soak",
    "eviction_soak_ignore",
    "eviction_drain",
    "eviction_rollback",
    "eviction_allow",
    "eviction_skip",
    "eviction_accept",
    "eviction_cluster",
    "eviction_report_host",
    "eviction_prometheus",
    "eviction_foreign",
    "verify_batch_size",
    "eviction_policy",
    "eviction_node_name",
    "eviction_capacity",
    "eviction_kubelet_version",
)


def role_names() -> list[str]:
    return sorted(path.name for path in ROLES.iterdir())


def role_variables(role: str) -> tuple[str, ...]:
    """The role's own variables, with those that have no default because kubespray reads them too."""
    return tuple(_options(role))


def role_defaults(role: str) -> dict[str, Any]:
    """A role's defaults without their prefix, for a task that runs outside the role."""
    defaults = {name: option.get("default", _empty_defaults(role).get(name)) for name, option in _options(role).items()}
    return {name.removeprefix(f"{role}_"): value for name, value in defaults.items()}


@cache
def _empty_defaults(role: str) -> dict[str, Any]:
    """The argument spec leaves these out, as Ansible refuses null for a variable that has a default there."""
    defaults = yaml_load((ROLES / role / "defaults/main.yml").read_text(encoding="utf-8"))
    return {name: value for name, value in defaults.items() if value in ("", [])}


@cache
def _options(role: str) -> dict[str, Any]:
    specs = yaml_load((ROLES / role / "meta/argument_specs.yml").read_text(encoding="utf-8"))["argument_specs"]
    return {name: option for name, option in specs["main"]["options"].items() if name.startswith(f"{role}_")}
