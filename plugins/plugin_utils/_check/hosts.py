"""What a check knows of each host, read from the variables that configure reads."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from .._kubelet.model.fields import OPTIONS
from .._kubelet.model.guards import GUARDS
from .._node_inventory.model import pool_among
from .._policy.host import has_policy, overruled, wanted_koordlet, wanted_kubelet, wanted_taints, writer_of
from .._policy.kubespray import disagreements
from .._policy.model.document import Policy, parse_policy
from .._policy.model.koordlet import SETTINGS as KOORDLET_SETTINGS
from .._policy.variables import HostVariables
from .._report.hosts import accepted_by
from .._values import lenient
from .._values.errors import EvictionError, Finding
from .model.changes import HostRecord
from .model.size import release_of, size_of
from .model.verdicts import Case

T = TypeVar("T")

_STATES = ("present", "absent")


def case_of(host: HostVariables) -> Case:
    """A variable that cannot be read becomes an error of this host, and hides nothing else."""
    errors: list[Finding] = []

    def read(reader: Callable[[], T], otherwise: T) -> T:
        try:
            return reader()
        except EvictionError as error:
            errors.append(Finding(error.code, error.message))
            return otherwise

    policy = read(lambda: stated_policy(host), Policy())
    in_vain: list[str] = read(lambda: overruled(host), [])
    ignored = [
        Finding("variable_overruled", f"{name} has no effect, as eviction_policy alone says what is set.")
        for name in in_vain
    ]
    return Case(
        policy,
        capacity=read(lambda: _size(json.dumps(host.get("eviction_capacity"))), {}),
        version=read(lambda: release_of(host.get("eviction_kubelet_version"), "eviction_kubelet_version"), None),
        allow=read(lambda: _allowed(host), ()),
        accept=tuple(read(lambda: accepted_by(host), [])),
        warnings=(*ignored, *disagreements(host, policy.kubelet)),
        errors=tuple(dict.fromkeys(errors)),
    )


@lru_cache
def _size(written: str) -> dict[str, str]:
    return size_of(json.loads(written), "eviction_capacity")


def record_of(host: HostVariables) -> HostRecord:
    """The pool is the host's group `pool_*`, or else the smallest of its groups."""
    groups, members = sorted(host.raw("group_names") or ()), host.raw("groups") or {}
    pool = pool_among(groups) or min(groups, key=lambda name: len(members.get(name, ())), default="ungrouped")
    by = None
    with suppress(EvictionError):  # The verdict says what is wrong with the policy.
        by = writer_of(host).by if has_policy(host) else None
    return {"pool": str(pool), "by": by}


def _allowed(host: HostVariables) -> tuple[str, ...]:
    """The guards that are lifted for taints and koordlet. Those of the kubelet all need a live node."""
    lenient.codes(host.get("kubelet_allow"), "kubelet_allow", GUARDS)
    listed = (code for name in ("taints_allow", "koordlet_allow") for code in lenient.string_list(host.get(name), name))
    return tuple(code.lower().replace("-", "_") for code in listed)


def stated_policy(host: HostVariables) -> Policy:
    """What configure would set. A part whose role is told to remove it sets nothing."""
    kubelet, taints, koordlet = wanted_kubelet(host) or {}, wanted_taints(host), wanted_koordlet(host) or {}
    parts: dict[str, object] = {}
    if lenient.choice(kubelet.get("state", "present"), "kubelet_state", (*_STATES, "no_trial")) == "present":
        parts["kubelet"] = {option: value for option, value in kubelet.items() if option in OPTIONS}
    if taints and lenient.choice(taints.options.get("state", "present"), "taints_state", _STATES) == "present":
        parts["taints"] = taints.taints
    if lenient.choice(koordlet.get("state", "present"), "koordlet_state", _STATES) == "present":
        parts["koordlet"] = {option: value for option, value in koordlet.items() if option in KOORDLET_SETTINGS}
    return _parsed(json.dumps(parts))


@lru_cache
def _parsed(written: str) -> Policy:
    """A document has been read before, so an error here is in one of the roles' variables, and names that."""
    return parse_policy(json.loads(written), name=None)
