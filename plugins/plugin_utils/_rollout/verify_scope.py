"""Which nodes playbook verify drills: by default one for each distinct policy, the emptiest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from .._drain.model import Candidate, choose_all
from .._k8s.api import Api, Object
from .._k8s.model.nodes import has_condition, is_control_plane
from .._k8s.pod_lister import PodLister
from .model.run import Job, Outcomes


def spared(api: Api, jobs: Mapping[str, Job], nodes: Mapping[str, Object]) -> Outcomes:
    """The outcomes of the hosts that another is drilled for. `nodes` has their Nodes, by host."""
    groups: dict[tuple[str, str, bool], list[str]] = {}
    for host, node in nodes.items():
        drills, is_control = jobs[host]["drills"], is_control_plane(node)
        if drills and drills["scope"] != "all" and not (is_control and drills["check"]["skip_control_plane"]):
            groups.setdefault((jobs[host]["policy"], drills["policy"], is_control), []).append(host)
    rivals = [hosts for hosts in groups.values() if hosts[1:]]
    names = {host: nodes[host]["metadata"]["name"] for hosts in rivals for host in hosts}
    costs = _costs(api, {name: nodes[host] for host, name in names.items()})
    found: Outcomes = {}
    for hosts in rivals:
        canary = min(hosts, key=lambda host: costs[names[host]])
        note = f"{canary} is drilled for its policy"
        found |= {host: {"state": "unchanged", "node": names[host], "note": note} for host in hosts if host != canary}
    return found


def _costs(api: Api, nodes: Mapping[str, Object]) -> dict[str, tuple[bool, bool, int]]:
    """For each node, whether it is down, whether a drain would destroy something, and how many pods it would move."""
    lister, precious, moving = PodLister(api), set(), Counter[str]()
    for pod in lister.pods(nodes.keys()):
        candidate = Candidate.of(pod, lister.reduce(pod))
        choice = choose_all([candidate], lambda _namespace, _name: True)
        moving[candidate.pod.node] += sum(not each.finished for each in choice.pods)
        precious |= {candidate.pod.node} if choice.guards(None) else set()
    return {name: (not has_condition(node, "Ready"), name in precious, moving[name]) for name, node in nodes.items()}
