"""A part that a policy lacks is work only where an earlier policy had it. The cluster's records say where that is."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._k8s.api import Api, Object
from .._k8s.model import policy_record
from .._k8s.selection import existing_nodes, list_nodes
from .._k8s.task import Task
from .._policy.host import asks_of_koordlet, asks_of_kubelet, asks_of_taints
from .._policy.koordlet import Installed
from .._rollout.model.run import Job


def narrow_to_nodes(task: Task, jobs: Mapping[str, Job]) -> dict[str, Object]:
    """Spare a login to each host whose policy has no kubelet part and has had none. Return their Nodes, by host."""
    partial = {
        host: job
        for host, job in jobs.items()
        if job["by"] == "policy"
        and not asks_of_kubelet(job["kubelet"] or {})
        and (job["kubelet"] is not None or job["taints"] is not None)
    }
    nodes = existing_nodes(task.api, [job["node"] for job in partial.values()]) if partial else {}
    found = {host: nodes[job["node"]] for host, job in partial.items() if job["node"] in nodes}
    for node in list_nodes(task.api).values() if len(found) < len(partial) else ():
        if (host := policy_record.read(node).get("host")) in partial:
            found.setdefault(host, node)
    for host, job in partial.items():
        if host in found:
            job.update({"node": found[host]["metadata"]["name"], "find_node": False})
        elif not asks_of_taints(job["taints"] or {}):
            job.update({"taints": None, "find_node": False})
        if host not in found or "kubelet" not in policy_record.read(found[host]):
            job.update({"kubelet": None, "drain": None})
    return found


def narrow_to_koordlet(api: Api | None, jobs: Mapping[str, Job], inventory: Collection[str]) -> None:
    """A host that drops a part which others still ask for only `leaves` the record."""
    parts = {host: job["koordlet"] for host, job in jobs.items() if job["koordlet"] is not None}
    silent = [host for host, part in parts.items() if not asks_of_koordlet(part)]
    installed = Installed.read(api, parts[silent[0]]) if api and silent else None
    dropping = installed.hosts.intersection(silent) if installed else set()
    goes = installed is not None and installed.goes_back(silent, parts, inventory)
    for host in silent:
        jobs[host]["koordlet"] = {**parts[host], "leaves": not goes} if host in dropping else None
