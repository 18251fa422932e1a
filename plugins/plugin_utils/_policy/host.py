"""What is wanted of a host, read from its variables, and which Node it is. Every role reads them through here."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._kubelet.model.fields import OPTIONS
from .._values import lenient
from .model.koordlet import SETTINGS as KOORDLET_SETTINGS
from .variables import HostVariables

#: The variables of which a policy needs at least one.
POLICY_VARIABLES = (
    *(f"kubelet_{option}" for option in OPTIONS),
    "taints_list",
    *(f"koordlet_{option}" for option in KOORDLET_SETTINGS),
)


@dataclass(frozen=True)
class HostTaints:
    """`taints` is None where the host lists none. `options` must be the same on all hosts of a batch."""

    node: str
    taints: object
    options: dict[str, Any]


def node_name(host: HostVariables, role: str) -> str | None:
    """The name of the host's Node as a role's variables give it, if they do."""
    variable = f"{role}_node_name"
    given = host.get(variable)
    return None if lenient.is_blank(given) else lenient.text(given, variable)


def node_of(host: HostVariables, role: str) -> str:
    """The name of the host's Node for a role that does not look at the host.

    Unless a variable gives another name than the host's own, it is the Node that role kubelet found, if that has run.
    """
    given = node_name(host, role) or host.name
    return given if given != host.name else str((host.raw("kubelet_result") or {}).get("node_name") or given)


def is_reverting(host: HostVariables) -> bool:
    """Whether the run is a revert, which sets the policy aside wherever that is defined."""
    return host.raw("eviction_reverting") is not None


def kubelet_options(host: HostVariables) -> dict[str, Any]:
    """The options of kubelet_eviction that the host's variables give."""
    if not is_reverting(host):
        return host.options("kubelet")
    return {**host.options("kubelet", but=(*OPTIONS, "revert_after", "exclusive", "state")), "state": "absent"}


def kubelet_settings(host: HostVariables) -> dict[str, Any]:
    """Of those options, the ones that are settings of the kubelet."""
    return {option: value for option, value in kubelet_options(host).items() if option in OPTIONS}


def wanted_kubelet(host: HostVariables) -> dict[str, Any] | None:
    """The options of kubelet_eviction, or None if they ask for nothing."""
    options = kubelet_options(host)
    # An empty list is a setting: it switches enforcement off, or clears reserved_memory.
    settings = [value for option, value in options.items() if option in OPTIONS and not _unset(value, {})]
    return options if settings or _removes(options, "kubelet") else None


def wanted_taints(host: HostVariables) -> HostTaints | None:
    """The host's taints, or None if it asks for nothing."""
    reverting = is_reverting(host)
    # A revert evicts nothing, and asks on behalf of all hosts, which need not agree on these.
    unused = ("exclusive", "max_evictions", "wait", "timeout") if reverting else ()
    options = host.options("taints", but=("node_name", *unused))
    if reverting and options.get("state") == "present":
        return None
    listed = options.pop("list", None)
    if _unset(listed, [], "[]"):
        listed = None
    for switch in options.keys() & {"exclusive", "wait"}:
        options[switch] = _switch(options, switch, "taints")
    if listed is None and not _removes(options, "taints"):
        return None
    return HostTaints(node_of(host, "taints"), listed, options)


def wanted_koordlet(host: HostVariables) -> dict[str, Any] | None:
    """The variables of role koordlet, or None if they ask for nothing. A revert removes them only when told to."""
    options = host.options("koordlet", but=KOORDLET_SETTINGS if is_reverting(host) else ())
    given = {option: value for option, value in options.items() if not _unset(value, [], {})}
    return given if given.keys() & KOORDLET_SETTINGS or _removes(given, "koordlet") else None


def has_policy(host: HostVariables) -> bool:
    return any(wanted(host) is not None for wanted in (wanted_kubelet, wanted_taints, wanted_koordlet))


def _unset(value: object, *empty: object) -> bool:
    return lenient.is_blank(value) or (value.strip() if isinstance(value, str) else value) in empty


def _switch(options: dict[str, Any], option: str, role: str) -> bool:
    value = options.get(option)
    return not lenient.is_blank(value) and lenient.boolean(value, f"{role}_{option}")


def _removes(options: dict[str, Any], role: str) -> bool:
    """A state that is misspelt counts too, so that the module gets to refuse it."""
    return options.get("state", "present") != "present" or _switch(options, "exclusive", role)
