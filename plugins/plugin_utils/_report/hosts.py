"""What role audit wants of each host, read from the variables that configure reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

from .._k8s.model.taints import parse_taints
from .._node_inventory.model import pool_among
from .._policy.host import kubelet_options, kubelet_settings, node_name, policy_of, wanted_taints, writer_of
from .._policy.kubespray import disagreements
from .._policy.names import role_defaults
from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError, Finding
from .._yaml.reader import load_document
from .build import read_policy
from .earlier import read_earlier
from .model.audit import Subject, TaintPolicy
from .model.changes import Snapshot
from .model.findings import FAIL_ON, POLICY_INVALID, accepted_codes


class PolicyOptions(TypedDict):
    """Options of kubelet_eviction_info."""

    policy: Any
    exclusive: bool
    write_to: str


def policy_options(host: HostVariables) -> PolicyOptions:
    """Return the host's kubelet policy, or fail if it is not valid. A state of absent wants nothing of ours."""
    options, policy = kubelet_options(host), None if policy_of(host) else host.get("audit_policy")
    state = lenient.choice(options.get("state") or "present", "kubelet_state", ("present", "absent", "no_trial"))
    exclusive = not lenient.is_blank(options.get("exclusive")) and lenient.boolean(
        options["exclusive"], "kubelet_exclusive"
    )
    if isinstance(policy, str):
        policy = load_document(policy, "audit_policy", unique_keys=True) if policy.strip() else None
    if not policy:
        policy = kubelet_settings(host) if state == "present" else {}
        exclusive = state == "absent" or (exclusive and state == "present")
    read_policy(policy, "The policy")
    write_to = lenient.choice(options.get("write_to") or "auto", "kubelet_write_to", ("auto", "drop_in", "config_file"))
    return {"policy": policy, "exclusive": exclusive, "write_to": write_to}


def accepted_by(host: HostVariables) -> list[str]:
    """Return the codes of the warnings that are accepted for a host."""
    return accepted_codes(host.get("eviction_accept"), "eviction_accept")


def is_read(host: HostVariables) -> bool:
    """Tell whether the audit reads the host itself, and not only what the API says of it."""
    return lenient.boolean(host.get("audit_read_hosts", True), "audit_read_hosts")


def fail_on(host: HostVariables) -> str:
    """Return the mildest finding that fails the audit."""
    return lenient.choice(host.get("audit_fail_on", role_defaults("audit")["fail_on"]), "audit_fail_on", FAIL_ON)


def earlier_audit(host: HostVariables) -> Snapshot | None:
    """Return the report to compare with, if one is named."""
    return read_earlier(host.get("audit_compare_to"), "audit_compare_to", "audit")


def subjects_of(hosts: Sequence[HostVariables]) -> list[Subject]:
    """Return one subject for each host. Of several that claim one Node, only the first is taken for it."""
    subjects: dict[str, Subject] = {}
    for host in hosts:
        subject = _subject(host)
        if first := subjects.get(subject.name):
            text = f"The hosts {first.host} and {host.name} both claim this Node. Give each its own eviction_node_name."
            subject = replace(first, findings=[*first.findings, Finding("duplicate_node", text)])
        subjects[subject.name] = subject
    return list(subjects.values())


def _subject(host: HostVariables) -> Subject:
    info = host.reading() if is_read(host) else {}
    name = node_name(host, "audit") or info.get("node_name") or host.name
    subject = Subject(
        str(name), host.name, info, accept=accepted_by(host), pool=pool_among(host.raw("group_names") or ())
    )
    try:
        options = policy_options(host)
        wanted, taints = read_policy(options["policy"], "The policy"), _taints(host)
    except EvictionError as error:
        return replace(subject, findings=[Finding(POLICY_INVALID, error.message)])
    return replace(
        subject.wanting(wanted),
        exclusive=options["exclusive"],
        compared_on_host=True,
        writer=writer_of(host),
        taints=taints,
        findings=list(disagreements(host, wanted.settings)),
    )


def _taints(host: HostVariables) -> TaintPolicy | None:
    wanted = wanted_taints(host)
    if wanted is None:
        return None
    state = lenient.choice(wanted.options.get("state") or "present", "taints_state", ("present", "absent"))
    listed = None if wanted.taints is None else parse_taints(wanted.taints, "taints_list", removing=state == "absent")
    return TaintPolicy(listed, state, bool(wanted.options.get("exclusive")))
