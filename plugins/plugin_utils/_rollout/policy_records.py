"""Keeps the cluster's records of whose policy has set what, by which a later policy finds what it has to take back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .._k8s import nodes, paths
from .._k8s.api import Api
from .._k8s.model import policy_record
from .._k8s.model.policy_record import PolicyRecord
from .._k8s.parallel import run_all
from .._k8s.task import Task
from .._policy.host import asks_of_koordlet
from .._policy.koordlet import Installed
from .._values.errors import EvictionError
from .model.run import Outcomes, Run


def announce(api: Api, host: str, node: str) -> None:
    """Before a kubelet's first policy, so that the host is looked at again even if this run never ends."""
    if "kubelet" not in policy_record.read(nodes.get_node(api, node)):
        _write(api, node, {"host": host, "kubelet": []})


def settle(task: Task, run: Run, outcomes: Outcomes) -> None:
    """Bring the records up to date for the hosts on which the whole policy is now in force."""
    jobs = run["jobs"]
    done = [
        host for host in jobs if outcomes[host]["state"] in ("changed", "unchanged") and not outcomes[host].get("todo")
    ]
    records = {
        outcomes[host]["node"]: outcomes[host]["policy_record"] for host in done if "policy_record" in outcomes[host]
    }
    parts = {host: part for host in done if (part := jobs[host]["koordlet"]) is not None}
    asking = {host for host, part in parts.items() if jobs[host]["by"] == "policy" and asks_of_koordlet(part)}
    with _or_warn(task):
        run_all(lambda node: _write(task.api, node, records[node]), records)
        for part in list(parts.values())[:1]:
            Installed.read(task.api, part).record(lambda hosts: (hosts - parts.keys()) | asking)


def settle_node(task: Task, host: str, node: str, settings: list[str]) -> None:
    """The same for role kubelet, which has no plan."""
    with _or_warn(task):
        if (record := policy_record.of(host, node, settings)) != policy_record.read(nodes.get_node(task.api, node)):
            _write(task.api, node, record)


def _write(api: Api, node: str, record: PolicyRecord) -> None:
    api.patch(paths.nodes(node), policy_record.patch(record))


@contextmanager
def _or_warn(task: Task) -> Iterator[None]:
    """The policy is in force by now, and the next run writes what is missing."""
    try:
        yield
    except EvictionError as error:
        task.warn(f"The policy is not on record, so a part that a later one lacks as a whole may stay. {error.message}")
