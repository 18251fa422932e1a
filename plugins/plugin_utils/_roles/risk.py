"""The work of role risk."""

from __future__ import annotations

from typing import Any

from .._k8s.selection import list_nodes, named_nodes
from .._policy.host import node_name
from .._prometheus.model.source import VARIABLE, read_source
from .._risk.info import NAMES, assess, read_options
from .._risk.model.document import document_of, findings_of
from .._values.listing import Caps, some
from .reporting import Reporting, ReportingRole, chooses_hosts

#: For each resource. A page with more rows is too slow to open.
_MOST_WORKLOADS = 5000


def report(out: Reporting) -> dict[str, Any]:
    """Unless hosts were chosen, it takes all Nodes, as a team's pods run wherever the inventory ends."""
    options = read_options(out.host.options("risk", only=NAMES), "risk_", read_source(out.host.get(VARIABLE), VARIABLE))
    chosen = [
        node_name(host, "risk") or host.name for host in out.hosts if out.is_narrowed and host.name != "localhost"
    ]
    nodes = named_nodes(out.task.api, chosen) if chosen else list_nodes(out.task.api)
    risk = assess(out.task, nodes, options, Caps(_MOST_WORKLOADS))
    notes = [f"It covers only {some(options.namespaces)}."] if options.namespaces else []
    notes += ["There is no inventory, so this covers the cluster's own Nodes."] * (not out.hosts)
    unread = (each for each in findings_of(risk) if each.code == "node_unread")
    failure = next(({"code": each.code, "msg": each.message} for each in unread), None)
    return {**out.publish(document_of(risk, notes)), "failure": failure}


ROLE = ReportingRole(report, "eviction_risk_info", needs_hosts=chooses_hosts)
