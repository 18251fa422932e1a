"""Sharing an inventory with kubespray, which has variables of its own for the kubelet, some under our names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from .._kubelet.model.drift import shown
from .._kubelet.model.fields import OPTIONS
from .._kubelet.model.options import settings_from_options
from .._kubelet.model.values import label, lookup, unmet
from .._values.errors import EvictionError, Finding
from .variables import HostVariables

#: The variables that mean the same setting to both, with our option for it.
SHARED_SETTINGS = {
    f"kubelet_{option}": option
    for option in ("enforce_node_allocatable", "image_gc_high_threshold", "image_gc_low_threshold")
}


def owns_config_dir(host: HostVariables) -> bool:
    """Its kubelet_config_dir is no folder of drop-ins. Its defaults and its sample inventory set this beside it."""
    return "default_kubelet_config_dir" in host.variables


def disagreements(host: HostVariables, wanted: Mapping[str, Any]) -> Iterator[Finding]:
    """Where kubespray would build the node with other values than the wanted ones."""
    # Before kubespray 2.31, control plane nodes had thresholds of their own.
    apart = "eviction_hard_control_plane" in host.variables and "kube_control_plane" in (host.raw("group_names") or ())
    for variable, option in {
        "eviction_hard_control_plane" if apart else "eviction_hard": "hard",
        **SHARED_SETTINGS,
    }.items():
        name = OPTIONS[option].name
        if name not in wanted:
            continue
        theirs: Mapping[str, Any] = {}
        # A value that we cannot read is kubespray's to judge.
        with suppress(EvictionError):
            theirs = settings_from_options({option: host.get(variable)})
        for _name, key, value in unmet({name: wanted[name]}, theirs) if theirs else ():
            yield Finding(
                "kubespray_disagrees",
                f"{label(name, key)} is {shown(value)} in the policy, but {shown(lookup(theirs, name, key))} in "
                f"kubespray's {variable}, with which it builds nodes. Make them agree; policy_render('kubespray') "
                "gives its variables.",
            )
