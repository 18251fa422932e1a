"""The work of role alerts."""

from __future__ import annotations

from typing import Any

from .._alerts.document import document_of
from .._alerts.files import require_ours
from .._alerts.model.pools import groups_of
from .._alerts.options import hosts_of, read_options
from .jobs import agreed
from .reporting import Reporting, ReportingRole, chooses_hosts

RULE = "One set of rules serves all pools, so give it with -e or for the group all."


def report(out: Reporting) -> dict[str, Any]:
    hosts = out.hosts or [out.host]
    options = read_options(agreed({each.name: each.options("alerts") for each in hosts}, "alerts", RULE))
    document = document_of(groups_of(hosts_of(hosts, out.host.raw("groups") or {})), options, bool(out.hosts))
    for file in document.files:
        if out.directory:
            require_ours(out.directory / file.name)
    return {**out.publish(document), "failure": None}


ROLE = ReportingRole(report, reads=("kubelet", "taints", "koordlet"), needs_cluster=False, needs_hosts=chooses_hosts)
