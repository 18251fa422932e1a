"""What a run checks before it touches anything: its hosts, the spelling of its variables, and that it has work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from .._policy.host import POLICY_VARIABLES, has_policy, overruled, policy_of
from .._policy.model.spelling import KUBESPRAY, nearest, rewording_of, slip_of
from .._policy.names import RUN_VARIABLES, role_variables
from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import some
from .model.order import hosts_a_batch
from .patterns import check_pattern, parts_of
from .play import Play

#: The roles whose variables each playbook reads.
ROLES = {
    "configure": ("kubelet", "taints", "koordlet", "drain"),
    "revert": ("kubelet", "taints", "koordlet", "drain"),
    "drain": ("drain",),
    "audit": ("audit", "kubelet", "taints"),
    "explain": ("explain", "kubelet"),
    "recommend": ("recommend", "kubelet"),
    "verify": ("verify", "kubelet"),
    "cleanup": ("verify", "kubelet"),
    "check": ("check", "kubelet", "taints", "koordlet"),
}


def check_run(play: Play, hosts: Sequence[HostVariables], warn: Callable[[str], None]) -> None:
    """Raise what is wrong with the run as it was asked for."""
    check_pattern(play.own.get("eviction_hosts"), play.host.variables)
    if play.playbook == "configure" and hosts and not any(map(has_policy, hosts)):
        elsewhere = _policy_elsewhere(play)
        if not elsewhere:
            raise _no_policy(hosts)
        warn(f"No host here has a policy. The group {elsewhere} has one, but no host in this inventory or slice.")
    _check_spelling(play, hosts, warn)
    if play.playbook in ("configure", "audit"):
        _check_documents(hosts, play.playbook, warn)
    _check_placement(play.own, hosts, warn)
    if not lenient.is_blank(size := play.own.get("eviction_batch_size")):
        for each in size if isinstance(size, list) and play.playbook == "drain" else [size]:
            hosts_a_batch(each, len(hosts))
    if play.playbook == "drain" and hosts:
        _require_named_hosts(play.own, hosts[0])


def _check_documents(hosts: Sequence[HostVariables], playbook: str, warn: Callable[[str], None]) -> None:
    """A policy that cannot be read stops a rollout here. An audit goes on, and reports it."""
    holders: dict[str, list[str]] = {}
    for host in hosts:
        with suppress(*([EvictionError] if playbook == "audit" else [])):
            for name in overruled(host, ("audit_policy",) if playbook == "audit" else ()) if policy_of(host) else ():
                holders.setdefault(name, []).append(host.name)
    for name, names in holders.items():
        warn(f"{name} has no effect on {some(names, 3)}, as eviction_policy alone says what is set there.")


def _policy_elsewhere(play: Play) -> str | None:
    """A chosen group with a policy and no host. A slice of an AWX job may hold only the hosts that need no policy."""
    parts = parts_of(play.own.get("eviction_hosts"))
    holders = (name for name, values in play.empty_groups().items() if values.keys() & set(POLICY_VARIABLES))
    return next((name for name in holders if {"all", name} & set(parts)), None)


def _no_policy(hosts: Sequence[HostVariables]) -> EvictionError:
    ours = {name for role in ROLES["configure"] for name in role_variables(role)} | set(RUN_VARIABLES)
    others = {name for host in hosts for name in host.variables if not name.startswith(("ansible_", "_"))} - ours
    found = nearest(sorted(others), POLICY_VARIABLES)
    hint = f" {found[0]} is set, which this collection does not read: did you mean {found[1]}?" if found else ""
    return EvictionError(
        "no_policy",
        f"No policy was given for any of the hosts.{hint} Set eviction_policy with -e or in the inventory. "
        "A group_vars folder is read beside the inventory, not beside an importing playbook.",
    )


def _check_spelling(play: Play, hosts: Sequence[HostVariables], warn: Callable[[str], None]) -> None:
    roles = ROLES[str(play.playbook)]
    ours = {*RUN_VARIABLES, *(name for role in roles for name in role_variables(role))}
    holders = {name: host for host in reversed(hosts) for name in host.variables}
    mistakes = []
    for name, host in sorted(holders.items()):
        slip = slip_of(name, ours)
        meant = slip or rewording_of(name, ours, roles)
        if not meant or name in host.foreign:
            continue
        if any(name in str(host.raw(each)) for each in ours):  # one of ours is built from it
            continue
        for_this_run = name in play.own.variables and not lenient.is_blank(host.raw(name))
        if for_this_run or (slip and name not in KUBESPRAY):
            mistakes.append(f"{name} is no variable of this collection: did you mean {meant}?")
        elif name not in KUBESPRAY:
            warn(f"{name} is set, but this collection reads only {meant}. To quiet this, list it in eviction_foreign.")
    if mistakes:
        remedy = "If the name is right and belongs to something else, list it in eviction_foreign."
        raise EvictionError("unknown_variable", " ".join([*mistakes, remedy]))


def _check_placement(own: HostVariables, hosts: Sequence[HostVariables], warn: Callable[[str], None]) -> None:
    """Ansible chooses a play's hosts and batches before it reads any host's variables."""
    remedy = "Give it with -e, or under vars where you import the playbook."
    if not own.get("eviction_hosts"):
        for host in hosts:
            if parts_of(host.get("eviction_hosts")) != ["all"]:
                problem = f"eviction_hosts is set for {host.name}, but a variable of a host cannot choose the hosts."
                raise EvictionError("invalid_option", f"{problem} {remedy}")
    if not own.get("eviction_batch_size") and any(host.get("eviction_batch_size") for host in hosts):
        warn(f"eviction_batch_size has no effect as a variable of a host or a group. {remedy}")


def _require_named_hosts(own: HostVariables, host: HostVariables) -> None:
    options = host.options("drain")
    drains = options.get("state") != "uncordoned" and options.get("only") != "misplaced"
    if drains and not (own.get("eviction_hosts") or own.raw("ansible_limit")):
        raise EvictionError(
            "hosts_not_named",
            "Say which nodes to drain, with -e eviction_hosts=PATTERN or --limit. "
            "For every host, set eviction_hosts=all.",
        )
