"""What is wanted of a host, read from its variables, and which Node it is. Every role reads them through here."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from .._kubelet.model.fields import OPTIONS
from .._kubelet.model.options import is_unset
from .._values import claims, lenient
from .._values.claims import TASK, Writer
from . import kubespray
from .model.koordlet import SETTINGS as KOORDLET_SETTINGS
from .variables import HostVariables

if TYPE_CHECKING:
    from .model.document import Policy

POLICY = "eviction_policy"
#: The variables that state a policy piece by piece, on a host without the document.
SETTING_VARIABLES = (
    *(f"kubelet_{option}" for option in OPTIONS),
    "taints_list",
    *(f"koordlet_{option}" for option in KOORDLET_SETTINGS),
)
#: The variables of which a policy needs at least one.
POLICY_VARIABLES = (POLICY, *SETTING_VARIABLES)
#: The options of role drain that also suit a drain which has to empty its node.
WHOLE_DRAIN = ("allow", "timeout", "grace_period", "max_evictions")
#: The roles whose own variable for the Node is the host's name by default, which therefore says nothing.
_NAMED_BY_DEFAULT = ("taints", "drain", "verify")


@dataclass(frozen=True)
class HostTaints:
    """`taints` is None where the host lists none."""

    taints: object
    options: dict[str, Any]


def node_name(host: HostVariables, role: str) -> str | None:
    """The name of the host's Node as variables give it, if they do."""
    for owner in (role, "kubelet", "eviction"):
        variable = f"{owner}_node_name"
        given = host.get(variable)
        name = "" if lenient.is_blank(given) else lenient.text(given, variable)
        if name and not (owner in _NAMED_BY_DEFAULT and name == host.name):
            return name
    return None


def known_node(host: HostVariables, role: str) -> str | None:
    """The name of the host's Node if variables give it, or role kubelet has found it."""
    found = host.raw("kubelet_result")
    return node_name(host, role) or (str(found.get("node_name") or "") if isinstance(found, dict) else "") or None


def policy_of(host: HostVariables) -> Policy | None:
    """The host's eviction_policy. None if it has none, or a blank one, as a survey leaves it."""
    given = None if POLICY in host.foreign else host.get(POLICY)
    return None if lenient.is_blank(given) else _read(json.dumps(given))


@lru_cache
def _read(written: str) -> Policy:
    # Imported here, as Ansible compiles what it imports on every run.
    from .document import read_policy

    return read_policy(json.loads(written))


def overruled(host: HostVariables, also: tuple[str, ...] = ()) -> list[str]:
    """The variables that state a setting in vain, as the host has eviction_policy. kubespray's may do so."""
    names = [name for name in (*SETTING_VARIABLES, *also) if not _unset(host.raw(name), [], {})]
    names = [name for name in names if name not in kubespray.SHARED_SETTINGS and name not in host.foreign]
    return names if names and policy_of(host) else []


def kubelet_access(host: HostVariables) -> dict[str, Any]:
    """The options of kubelet_eviction that say how to find and change the kubelet, and not what to set."""
    options = host.options("kubelet", but=(*OPTIONS, *(["config_dir"] if kubespray.owns_config_dir(host) else [])))
    name = node_name(host, "kubelet")
    return {**options, "node_name": name} if name else options


def kubelet_options(host: HostVariables, reverting: bool = False) -> dict[str, Any]:
    """The options of kubelet_eviction that the host's variables give. A revert sets the policy aside."""
    access = kubelet_access(host)
    if reverting:
        kept = {option: value for option, value in access.items() if option not in ("revert_after", "exclusive")}
        return {**kept, "state": "absent"}
    if policy := policy_of(host):
        # The blanks keep module_defaults from adding to the policy.
        return {**access, **dict.fromkeys(OPTIONS, ""), **policy.as_dict().get("kubelet", {})}
    return {**access, **host.options("kubelet", only=OPTIONS)}


def kubelet_settings(host: HostVariables) -> dict[str, Any]:
    """Of those options, the ones that are settings of the kubelet."""
    return {option: value for option, value in kubelet_options(host).items() if option in OPTIONS}


def writer_of(host: HostVariables) -> Writer:
    """The roles' own variables are those of a task, which leaves alone what it does not name."""
    return TASK if policy_of(host) is None else claims.POLICY


def wanted_kubelet(host: HostVariables, reverting: bool = False) -> dict[str, Any] | None:
    """The options of kubelet_eviction. None if they ask for nothing, which those of a policy never do."""
    options = kubelet_options(host, reverting)
    return options if asks_of_kubelet(options) or policy_of(host) else None


def asks_of_kubelet(options: Mapping[str, Any]) -> bool:
    # An empty list is a setting: it switches enforcement off, or clears reserved_memory.
    settings = [value for option, value in options.items() if option in OPTIONS and not _unset(value, {})]
    return bool(settings) or _removes(options, "kubelet")


def asks_of_taints(options: Mapping[str, Any]) -> bool:
    return bool(options.get("taints")) or _removes(options, "taints")


def asks_of_koordlet(options: Mapping[str, Any]) -> bool:
    return bool(options.keys() & KOORDLET_SETTINGS) or _removes(options, "koordlet")


def wanted_taints(host: HostVariables, reverting: bool = False) -> HostTaints | None:
    """The host's taints, or None if it has no policy and asks for nothing."""
    # These belong to the policy that a revert sets aside.
    unused = ("exclusive", "max_evictions", "wait", "timeout") if reverting else ()
    policy = None if reverting else policy_of(host)
    options = host.options("taints", but=("node_name", *unused, *(["list"] if policy else [])))
    if reverting and options.get("state") == "present":
        return None
    listed = list(map(str, policy.taints)) if policy else options.pop("list", None)
    if _unset(listed, [], "[]"):
        # Only a list that is left out removes all of ours, as in the module. An empty one may have been computed.
        is_empty = not is_unset(listed) and (options.get("state") == "absent") != bool(policy)
        listed = [] if is_empty else None
    for switch in options.keys() & {"exclusive", "wait"}:
        options[switch] = _switch(options, switch, "taints")
    if listed is None and not _removes(options, "taints"):
        return None
    return HostTaints(listed, options)


def wanted_koordlet(host: HostVariables, reverting: bool = False) -> dict[str, Any] | None:
    """The variables of role koordlet, or None as for the taints. A revert removes them only when told to."""
    policy = None if reverting else policy_of(host)
    options = host.options("koordlet", but=KOORDLET_SETTINGS if policy or reverting else ())
    options.update(policy.koordlet if policy else {})
    given = {option: value for option, value in options.items() if not _unset(value, [], {})}
    return given if asks_of_koordlet(given) or policy else None


def drain_options(host: HostVariables, only: Collection[str] | None = None) -> dict[str, Any]:
    """The options of pod_evict that the host's variables give."""
    options = host.options("drain", but=["node_name"], only=only)
    # kubespray hands this variable to kubectl, for which -1 is each pod's own grace period.
    return {**options, "grace_period": ""} if str(options.get("grace_period")).strip() == "-1" else options


def has_policy(host: HostVariables) -> bool:
    return any(wanted(host) is not None for wanted in (wanted_kubelet, wanted_taints, wanted_koordlet))


def _unset(value: object, *empty: object) -> bool:
    return is_unset(value) or (value.strip() if isinstance(value, str) else value) in empty


def _switch(options: Mapping[str, Any], option: str, role: str) -> bool:
    value = options.get(option)
    return not lenient.is_blank(value) and lenient.boolean(value, f"{role}_{option}")


def _removes(options: Mapping[str, Any], role: str) -> bool:
    """A state that is misspelt counts too, so that the module gets to refuse it."""
    return options.get("state", "present") != "present" or _switch(options, "exclusive", role)
