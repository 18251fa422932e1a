"""What role explain takes from a host's variables."""

from __future__ import annotations

import time
from typing import NamedTuple

from .._policy.variables import HostVariables
from .._values import lenient
from .model.names import PodName, read_names
from .model.period import start_of


class ExplainOptions(NamedTuple):
    since: float
    namespaces: list[str]
    pods: list[PodName]
    reads_host: bool
    all_nodes: bool
    fails_if_unreadable: bool
    seconds: float

    @classmethod
    def of(cls, host: HostVariables) -> ExplainOptions:
        """A variable that is blank, as a survey leaves it, has its default."""
        given = {name: value for name, value in host.options("explain").items() if not lenient.is_blank(value)}
        fail_on = lenient.choice(given.get("fail_on", "unreadable"), "explain_fail_on", ("never", "unreadable"))
        return cls(
            since=start_of(given.get("since"), "explain_since", time.time()),
            namespaces=lenient.string_list(given.get("namespaces"), "explain_namespaces"),
            pods=read_names(given.get("pod"), "explain_pod"),
            reads_host=lenient.boolean(given.get("read_hosts", True), "explain_read_hosts"),
            all_nodes=lenient.boolean(given.get("all_nodes", False), "explain_all_nodes"),
            fails_if_unreadable=fail_on == "unreadable",
            seconds=lenient.seconds(given.get("timeout", "5m"), "explain_timeout"),
        )
