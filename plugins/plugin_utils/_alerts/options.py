"""What role alerts takes from the hosts' variables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .._check.hosts import case_of
from .._node_inventory.model import NO_POOL, POOL_LABELS, pool_among
from .._policy.host import node_name
from .._policy.model.document import Policy
from .._policy.model.review import review_policy
from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError
from .model.alerting import Alerts
from .model.pools import Host, Limits, limits_of

#: Within the collection, for want of a public address.
RUNBOOK = "docs/runbook/alerts.md"


@dataclass(frozen=True)
class Options:
    alerts: Alerts
    pool_labels: Sequence[str]
    #: These two are the PrometheusRule's.
    namespace: str
    labels: Mapping[str, str]


def read_options(given: Mapping[str, Any]) -> Options:
    def text(name: str, default: str, form: str, problem: str) -> str:
        written = default if lenient.is_blank(given.get(name)) else lenient.text(given[name], f"alerts_{name}")
        if not re.fullmatch(form, written):
            raise lenient.invalid(f"alerts_{name}", written, problem)
        return written

    # Prometheus runs an annotation as a template.
    runbook = text(
        "runbook_url", RUNBOOK, r"[^\s{}#]+", f"is no address of a page; give that of your copy of {RUNBOOK}"
    )
    keys = lenient.string_list(given.get("pool_labels"), "alerts_pool_labels") or POOL_LABELS
    labels = {
        key: lenient.text(item, "alerts_labels")
        for key, item in lenient.mapping(given.get("labels"), "alerts_labels").items()
    }
    for option, words in (("alerts_pool_labels", keys), ("alerts_labels", [*labels, *labels.values()])):
        if odd := [word for word in words if not re.fullmatch(r"[\w./-]*", word, re.ASCII)]:
            raise lenient.invalid(option, odd[0], "has characters that a label of Kubernetes cannot have")
    age = lenient.whole_seconds(text("audit_max_age", "13h", ".+", "is no time"), "alerts_audit_max_age")
    if 0 < age < 300:
        raise lenient.invalid(
            "alerts_audit_max_age", given["audit_max_age"], "is under five minutes. Is a unit missing?"
        )
    namespace = text("namespace", "monitoring", r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?", "is no name of a namespace")
    return Options(Alerts(runbook, age), keys, namespace, labels)


def hosts_of(chosen: Sequence[HostVariables], groups: Mapping[str, Sequence[str]]) -> list[Host]:
    """The chosen hosts with their limits, and the rest of the inventory without."""
    hosts = list(_chosen(chosen))
    pools = {host: name for name in sorted(groups, reverse=True) if pool_among([name]) for host in groups[name]}
    others = sorted({*groups.get("all", ())} - {host.name for host in chosen})
    for name in others:
        node = None
        with suppress(EvictionError):  # A mistake there is no concern of this run.
            node = node_name(chosen[0].of_other(name), "alerts")
        hosts.append(Host(node or str(name), str(pools.get(name, NO_POOL)), None))
    return hosts


def _chosen(hosts: Sequence[HostVariables]) -> Iterator[Host]:
    """A threshold that a policy does not name is taken to be the kubelet's default."""
    known: dict[tuple[object, ...], Limits] = {}
    stated = False
    for host in hosts:
        case = case_of(host)
        errors, policy = list(case.errors), Policy(case.policy.kubelet, case.policy.formulas)
        if (key := (policy.key, case.version, *case.capacity.items())) not in known and not errors:
            judged = review_policy(policy, case.version, case.capacity).kubelet
            if not (errors := judged.errors):
                known[key] = limits_of(judged.settings)
        if errors:
            raise EvictionError(errors[0].code, f"{host.name}: {errors[0].message}")
        stated = stated or bool(policy.parts)
        pool = pool_among(host.raw("group_names") or ()) or NO_POOL
        yield Host(node_name(host, "alerts") or host.name, pool, known[key])
    if not stated:
        raise EvictionError(
            "no_policy",
            "No chosen host has a policy for its kubelet, so the alerts would know no threshold. Set eviction_policy "
            "in the inventory, or pass its file with -e @POOL.yml.",
        )
