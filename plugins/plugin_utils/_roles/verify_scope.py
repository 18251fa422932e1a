"""Which nodes playbook verify drills: by default one for each distinct policy, the emptiest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from .._drain.model import Candidate, choose_all
from .._k8s.api import Api, Object
from .._k8s.model.nodes import has_condition, is_control_plane
from .._k8s.pod_lister import PodLister
from .._k8s.selection import existing_nodes
from .._rollout.model.run import Run


def keep_canaries(api: Api, run: Run) -> None:
    """Take the other hosts' jobs out of the run. Control plane nodes are a group of their own."""
    asked = {
        host: drills for host, job in run["jobs"].items() if (drills := job["drills"]) and drills["scope"] != "all"
    }
    if len(asked) < 2:
        return
    names = {host: run["jobs"][host]["node"] for host in asked}
    nodes = existing_nodes(api, list(names.values()))
    groups: dict[tuple[str, bool], list[str]] = {}
    for host, drills in asked.items():
        is_control = is_control_plane(nodes.get(names[host], {}))
        if not (is_control and drills["check"]["skip_control_plane"]):  # The plan says that it is left out.
            groups.setdefault((run["jobs"][host]["policy"] + drills["policy"], is_control), []).append(host)
    costs = _costs(api, {name: nodes[name] for name in names.values() if name in nodes})
    for hosts in groups.values():
        canary = min(hosts, key=lambda host: (names[host] not in costs, costs.get(names[host], ())))
        for host in set(hosts) - {canary}:
            del run["jobs"][host]
            run["outcomes"][host] = {
                "state": "unchanged",
                "node": names[host],
                "note": f"{canary} is drilled for its policy",
            }


def _costs(api: Api, nodes: Mapping[str, Object]) -> dict[str, tuple[bool, bool, int]]:
    """For each node, whether it is down, whether a drain would destroy something, and how many pods it would move."""
    lister, precious, moving = PodLister(api), set(), Counter[str]()
    for pod in lister.pods(nodes.keys()):
        candidate = Candidate.of(pod, lister.reduce(pod))
        choice = choose_all([candidate], lambda _namespace, _name: True)
        moving[candidate.pod.node] += sum(not each.finished for each in choice.pods)
        precious |= {candidate.pod.node} if choice.guards(None) else set()
    return {name: (not has_condition(node, "Ready"), name in precious, moving[name]) for name, node in nodes.items()}
