"""The names of this collection's variables. A role's defaults are the one list of its own."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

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
    "eviction_accept",
    "eviction_cluster",
    "eviction_report_host",
    "eviction_foreign",
    "verify_batch_size",
    "eviction_policy",
    "eviction_node_name",
    "eviction_capacity",
    "eviction_kubelet_version",
)


@cache
def role_variables(role: str) -> tuple[str, ...]:
    """The variables that a role takes, with those whose default is commented out so that they stay undefined.

    They are picked from the text, as parsing it would cost every task 10 ms.
    """
    defaults = (ROLES / role / "defaults/main.yml").read_text(encoding="utf-8")
    return tuple(re.findall(rf"^(?:# )?({role}_\w+):", defaults, re.MULTILINE))


@cache
def role_defaults(role: str) -> dict[str, Any]:
    """A role's defaults without their prefix, for a task that runs outside the role."""
    from .._yaml.reader import load_document

    path = ROLES / role / "defaults/main.yml"
    defaults = load_document(path.read_text(encoding="utf-8"), str(path))
    return {name.removeprefix(f"{role}_"): value for name, value in defaults.items()}
