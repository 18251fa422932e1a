"""What a run checks before it touches anything: its hosts, the spelling of its variables, and that it has work."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from .._k8s.options import OPTIONS
from .._policy.host import POLICY_VARIABLES, has_policy, overruled, policy_of
from .._policy.model.spelling import KUBESPRAY, find_typo, is_stray, nearest, rewording_of
from .._policy.names import RUN_VARIABLES, role_names, role_variables
from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import some
from .patterns import is_slice, parts_of
from .reporting import reporting_role

#: The roles whose variables each rollout reads. A reporting role names its own.
_ROLES = {
    "configure": ("kubelet", "taints", "koordlet", "drain"),
    "revert": ("kubelet", "taints", "koordlet", "drain"),
    "drain": ("drain",),
    "verify": ("verify", "kubelet", "drain"),
    "cleanup": ("verify", "kubelet"),
}


def roles_of(playbook: str) -> tuple[str, ...]:
    return _ROLES.get(playbook) or (playbook, *reporting_role(playbook).reads)


def is_selected(tags: set[str], host: HostVariables) -> bool:
    """Whether --tags chooses the playbook. Every task of ours is tagged `always`, as a part of a run is of no use."""
    own, wanted = tags - {"always"}, set(host.raw("ansible_run_tags"))
    skipped = set(host.raw("ansible_skip_tags")) & {*role_names()} - {"lab", "maintenance"}
    is_wanted = bool(wanted & {*own, "tagged" if own else "untagged", *([] if "never" in own else ["all"])})
    if (is_wanted and skipped) or not (is_wanted or own):
        raise EvictionError(
            "rollout_incomplete",
            "The playbook has no tags, and runs whole or not at all. Leave --tags and --skip-tags out, "
            "or give it a tag where you import it.",
        )
    return is_wanted


def check_run(
    playbook: str,
    own: HostVariables,
    hosts: Sequence[HostVariables],
    groups: Mapping[str, Mapping[str, Any]],
    warn: Callable[[str], None],
) -> None:
    """Raise what is wrong with the run as it was asked for. `own` are its variables, and `groups` the groups'."""
    if playbook == "check" and not hosts and not is_slice(own.variables):
        message = "The chosen groups have no host in this inventory or limit, so nothing was checked."
        raise EvictionError("no_hosts_matched", message)
    if playbook in _ROLES or reporting_role(playbook).needs_cluster:
        of_one_cluster(hosts)
    if playbook == "configure" and hosts and not any(map(_may_have_policy, hosts)):
        elsewhere = _policy_elsewhere(own, groups)
        if not elsewhere:
            raise _no_policy(hosts)
        warn(f"No host here has a policy. The group {elsewhere} has one, but no host in this inventory or slice.")
    _check_spelling(playbook, own, hosts, warn)
    if playbook in ("configure", "audit", "check"):
        _check_documents(own, hosts, playbook, (lambda _text: None) if playbook == "check" else warn)
    _check_placement(own, hosts, warn)
    if playbook == "drain":
        _require_named_hosts(own, hosts)


def cluster_of(host: HostVariables) -> dict[str, Any]:
    """The options that choose the host's cluster. Without any, the environment chooses it."""
    given = lenient.mapping(host.get("eviction_cluster"), "eviction_cluster")
    return {lenient.known_name(name, "eviction_cluster", OPTIONS): value for name, value in given.items()}


def of_one_cluster(hosts: Sequence[HostVariables]) -> Sequence[HostVariables]:
    """Return hosts that one task may serve together: it asks only the cluster of the first."""
    first = cluster_of(hosts[0]) if hosts else {}
    for host in hosts[1:]:
        if cluster_of(host) != first:
            raise EvictionError(
                "several_clusters",
                f"{hosts[0].name} and {host.name} differ in eviction_cluster, and a run works on one cluster. "
                "Choose the hosts of one with --limit, or give all of them the same value.",
            )
    return hosts


def _may_have_policy(host: HostVariables) -> bool:
    """One that cannot be read is refused later, for its own host."""
    with suppress(EvictionError):
        return has_policy(host)
    return True


def _check_documents(
    own: HostVariables, hosts: Sequence[HostVariables], playbook: str, warn: Callable[[str], None]
) -> None:
    holders: dict[str, list[str]] = {}
    for host in hosts:
        with suppress(EvictionError):
            for name in overruled(host, ("audit_policy",) if playbook == "audit" else ()) if policy_of(host) else ():
                holders.setdefault(name, []).append(host.name)
    for name, names in holders.items():
        message = f"{name} has no effect on {some(names, 3)}, as eviction_policy alone says what is set there."
        if name in own.variables:
            raise EvictionError("variable_overruled", f"{message} Put the setting into the policy.")
        warn(message)


def _policy_elsewhere(own: HostVariables, groups: Mapping[str, Mapping[str, Any]]) -> str | None:
    """A chosen group with a policy and no host. A slice of an AWX job may hold only the hosts that need no policy."""
    parts, members = parts_of(own.get("eviction_hosts")), own.raw("groups")
    holders = (name for name, values in groups.items() if not members[name] and values.keys() & set(POLICY_VARIABLES))
    return next((name for name in holders if {"all", name} & set(parts)), None)


def _no_policy(hosts: Sequence[HostVariables]) -> EvictionError:
    ours = {name for role in roles_of("configure") for name in role_variables(role)} | set(RUN_VARIABLES)
    ours |= {f"{role}_result" for role in roles_of("configure")}
    others = {name for host in hosts for name in host.variables if not name.startswith(("ansible_", "_"))} - ours
    found = nearest(sorted(others), POLICY_VARIABLES)
    hint = f" {found[0]} is set, which this collection does not read: did you mean {found[1]}?" if found else ""
    return EvictionError(
        "no_policy",
        f"No policy was given for any of the hosts.{hint} Set eviction_policy with -e or in the inventory. "
        "A group_vars folder is read beside the inventory, not beside an importing playbook.",
    )


def _check_spelling(
    playbook: str, own: HostVariables, hosts: Sequence[HostVariables], warn: Callable[[str], None]
) -> None:
    roles = roles_of(playbook)
    ours = {*RUN_VARIABLES, *(name for role in roles for name in role_variables(role))}
    holders = {name: host for host in reversed(hosts) for name in host.variables}
    mistakes = []
    for name, host in sorted(holders.items()):
        typo = find_typo(name, ours)
        meant = typo or rewording_of(name, ours, roles)
        is_given = name in own.variables and not lenient.is_blank(host.raw(name))
        if not (meant or (is_given and is_stray(name, ours, roles))) or name in host.foreign:
            continue
        if any(name in str(host.raw(each)) for each in ours):  # one of ours is built from it
            continue
        if not meant:
            mistakes.append(f"{name} is no variable of playbook {playbook}, and would have no effect.")
        elif is_given or (typo and name not in KUBESPRAY):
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


def _require_named_hosts(own: HostVariables, hosts: Sequence[HostVariables]) -> None:
    """To evict misplaced pods touches no cordon, and is meant for the whole cluster."""
    options = (host.options("drain", only=("only", "state")) for host in hosts)
    cordons = any(each.get("only") != "misplaced" or each.get("state") == "uncordoned" for each in options)
    if cordons and not (own.get("eviction_hosts") or own.raw("ansible_limit")):
        raise EvictionError(
            "hosts_not_named",
            "Say which nodes to drain or to uncordon, with -e eviction_hosts=PATTERN or --limit. "
            "For every host, set eviction_hosts=all.",
        )
