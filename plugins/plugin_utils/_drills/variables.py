"""The variables of role verify, as options of the modules that it calls."""

from __future__ import annotations

import re
from typing import Any

from .._k8s.options import OPTIONS as CLUSTER_OPTIONS
from .._kubelet.model.guards import GUARDS as KUBELET_GUARDS
from .._policy.host import kubelet_access
from .._policy.names import role_defaults
from .._policy.variables import HostVariables
from .._values import lenient
from .kinds.registry import KINDS
from .settings import GUARDS

_PASSED_ON = (
    *("expect", "image", "namespace", "timeout", "start_timeout", "rate"),
    *("max_memory", "max_disk", "max_inodes", "max_pids"),
)
#: Of role kubelet's variables, those that say how to find and restart the kubelet.
_RESTART_OPTIONS = (
    *("service", "config_file", "config_dir", "write_to"),
    *("timeout", "max_concurrent_restarts", "queue_timeout", "lease_namespace"),
)


def kinds(host: HostVariables) -> list[str]:
    """Return the kinds to drill, in order. Spaces separate them as commas do."""
    given = _given(host)["kinds"]
    words = re.findall(r"[\w-]+", " ".join(lenient.string_list(given, "verify_kinds")))
    if not words:
        raise lenient.invalid("verify_kinds", given, "is empty. Name at least one kind, such as api or memory")
    return [lenient.choice(word, "verify_kinds", KINDS) for word in words]


def staging(host: HostVariables) -> str:
    return lenient.choice(_given(host)["staging"], "verify_staging", ("auto", "always", "never"))


def scope(host: HostVariables) -> str:
    return lenient.choice(_given(host)["scope"] or "canary", "verify_scope", ("canary", "all"))


def check_options(host: HostVariables) -> dict[str, Any]:
    """Return the options of eviction_check, but for the kind, the node and what may hold a secret."""
    given = _given(host)
    return {
        **{name: given[name] for name in _PASSED_ON},
        "skip_control_plane": not lenient.boolean(given["control_plane"], "verify_control_plane"),
        **{name: value for name, value in _more(host).items() if name not in (*CLUSTER_OPTIONS, "host_cluster")},
        "allow": [code for code in _allowed(host) if code in GUARDS],
    }


def restart_options(host: HostVariables) -> dict[str, Any]:
    """Return the options of kubelet_eviction that both start and end a trial."""
    return {
        **{name: value for name, value in kubelet_access(host).items() if name in _RESTART_OPTIONS},
        "allow": [code for code in _allowed(host) if code in KUBELET_GUARDS],
    }


def _given(host: HostVariables) -> dict[str, Any]:
    return {**role_defaults("verify"), **host.options("verify")}


def _more(host: HostVariables) -> dict[str, Any]:
    given = host.get("verify_options")
    return {} if lenient.is_blank(given) else lenient.mapping(given, "verify_options")


def _allowed(host: HostVariables) -> list[str]:
    return lenient.codes(_more(host).get("allow", host.get("verify_allow")), "verify_allow", (*GUARDS, *KUBELET_GUARDS))
