"""Host patterns: which hosts one chooses, and whether each of its parts names something."""

from __future__ import annotations

import difflib
import fnmatch
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager, split_host_pattern

from .._action import plain
from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import some

Groups = Mapping[str, Sequence[str]]

_SUBSCRIPT = re.compile(r"(?<=.)\[(?:-?\d+|\d+[:-]\d*)\]$")
_IMPLICIT = ("localhost", "127.0.0.1", "::1")
#: Where Ansible looks for an inventory if nobody names one.
_DEFAULT_SOURCE = "/etc/ansible/hosts"
NOTHING_DONE = "Nothing was done: the chosen groups have no host in this inventory, slice or limit."


def parts_of(pattern: object) -> list[str]:
    """The parts of `eviction_hosts`, which is a pattern or a list of them."""
    return split_host_pattern(plain(pattern)) if pattern else ["all"]


def chosen_hosts(parts: Sequence[str], groups: Groups) -> list[str]:
    """The hosts that a pattern chooses, in Ansible's order and whatever the limit."""
    inventory = InventoryManager(None, parse=False)
    for group, hosts in groups.items():
        inventory.add_group(str(group))
        for host in hosts:
            inventory.add_host(str(host), group=str(group))
    return [host.name for host in inventory.get_hosts(list(parts))] if parts else []


def play_hosts(own: HostVariables) -> list[str]:
    """The chosen hosts within the limit, and localhost for what concerns none. A limit hides that; any host will do."""
    within, chosen = [str(host) for host in own.raw("ansible_play_batch")], []
    with suppress(EvictionError):  # The first task tells of it.
        check_pattern(pattern := own.get("eviction_hosts"), own.variables)
        chosen = list(filter(set(within).__contains__, chosen_hosts(parts_of(pattern), own.raw("groups"))))
    if own.raw("ansible_limit") and not within:
        raise AnsibleError("--limit needs an inventory. Name yours with -i, or choose Nodes with -e eviction_hosts.")
    return (chosen or within[:1]) if own.raw("ansible_limit") else list(dict.fromkeys([*chosen, "localhost"]))


def play_hosts_chosen(own: HostVariables, host: HostVariables) -> list[str]:
    """Of the hosts of a task's play, those that the user has chosen."""
    chosen = set(chosen_hosts(parts_of(own.get("eviction_hosts")), host.raw("groups")))
    return [str(name) for name in host.raw("ansible_play_hosts") if name in chosen]


def has_inventory(own: HostVariables) -> bool:
    """One that was named counts even if it is empty, as it may have failed. AWX always names one."""
    groups, sources = own.raw("groups"), set(own.raw("ansible_inventory_sources") or ()) - {_DEFAULT_SOURCE}
    if groups["all"] or set(groups) - {"all", "ungrouped"} or is_slice(own.variables):
        return True
    return bool(sources and "awx_job_id" not in own.variables) or "localhost" in parts_of(own.get("eviction_hosts"))


def is_narrowed(own: HostVariables) -> bool:
    """Whether the user has chosen among the hosts."""
    with suppress(EvictionError):
        return bool(
            own.raw("ansible_limit") or is_slice(own.variables) or parts_of(own.get("eviction_hosts")) != ["all"]
        )
    return True


def check_pattern(pattern: object, variables: Mapping[str, Any], source: str = "inventory") -> None:
    """Refuse a pattern with a part that names nothing, or whose parts cancel out.

    A group without hosts is no mistake: AWX gives each slice of a job all the groups, but only some of the hosts.
    """
    groups, parts = plain(variables["groups"]), parts_of(pattern)
    names = [*groups, *groups["all"]]
    if set(names) <= {"all", "ungrouped"} and "awx_job_id" not in variables and not set(parts) & set(_IMPLICIT):
        raise EvictionError("no_hosts_matched", "The inventory has no hosts and no groups. Name yours with -i.")
    for part in parts:
        name = part[1:] if part[0] in "!&" else part
        if name not in (*names, *_IMPLICIT) and not any(map(_expression(name).match, names)):
            similar = difflib.get_close_matches(name.lower(), names, 1)
            hint = f"Did you mean {similar[0]}?" if similar else f"The groups are {some(sorted(groups), 12)}."
            if is_slice(variables):
                hint += " A slice of a job holds only some of the hosts, so name groups there."
            message = f"eviction_hosts: {name!r} matches no host and no group of the {source}. {hint}"
            raise EvictionError("no_hosts_matched", message)
    if chosen_hosts(parts, groups) or is_slice(variables):
        return
    if all(chosen_hosts([part.lstrip("&")], groups) for part in parts if part[0] != "!") and groups["all"]:
        message = f"eviction_hosts: {pattern!r} leaves no host. Name the hosts to work on, or exclude fewer."
        raise EvictionError("no_hosts_matched", message)


def _expression(name: str) -> re.Pattern[str]:
    try:
        return re.compile(name[1:] if name.startswith("~") else fnmatch.translate(_SUBSCRIPT.sub("", name)))
    except re.error as error:
        raise lenient.invalid("eviction_hosts", name, f"is no regular expression: {error}") from None


def is_slice(variables: Mapping[str, Any]) -> bool:
    """AWX runs the slices of a job in a workflow that has the name of the job's template."""
    return bool(variables.get("awx_workflow_job_name", False) == variables.get("awx_job_template_name"))
