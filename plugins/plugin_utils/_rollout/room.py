"""Rule 1: refuse what would leave a running workload with nowhere to run."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model.pod_summary import Reducer
from .._k8s.model.selectors import required_affinity
from .._k8s.selection import list_nodes
from .._k8s.task import Task
from .._node_inventory.model import POOL_LABELS
from .._values.errors import EvictionError, Finding, enforce
from .._values.listing import some
from .model.room import Step, Stranded, stranded
from .model.run import Job

KARPENTER = "karpenter.sh/nodepool"
AUTOSCALER_STATUS = paths.resource("v1", "configmaps", "cluster-autoscaler-status", namespace="kube-system")
#: A node group in that status, which is YAML from cluster-autoscaler 1.30 and plain text before.
_GROUP = re.compile(r"\b[Nn]ame: +(\S+).*?cloudProviderTarget\W+(\d+).*?maxSize\W+(\d+)", re.DOTALL)


def refusals(task: Task, batches: Sequence[Sequence[Step]], jobs: Mapping[str, Job]) -> dict[str, EvictionError]:
    """By Node, why its turn may not be taken. `jobs` are those of the run's own Nodes."""
    nodes, reduce, volumes = list_nodes(task.api), Reducer(), _volume_affinities(task.api)
    pods = (reduce(_with_volumes(pod, volumes)) for pod in task.api.items(paths.pods()))
    by_node: dict[str, list[Stranded]] = {}
    for each in stranded(nodes, pods, batches):
        by_node.setdefault(each.node, []).append(each)
    found = {}
    for node in [name for name in by_node if name in jobs]:
        if waiting := [each.pod.title for each in by_node[node] if each.returns]:
            task.warn(
                f"pod_waits_for_node: {some(waiting)} can run only on {node}, and will wait until it opens again."
            )
        lost = [each for each in by_node[node] if not each.returns]
        if not lost:
            continue
        text = f"{some([each.pod.title for each in lost], 5)} would have nowhere to run once {node} has had its turn"
        if _pool_grows(task.api, nodes[node]):
            task.warn(f"autoscaler_needed: {text}, until the autoscaler has added a node.")
            continue
        guard = Finding("no_room", f"{text} ({lost[0].reason}). Add or free a node, or choose fewer hosts")
        try:
            enforce([guard], jobs[node]["options"]["allow"], "eviction_")
            task.warn(f"Allowed no_room: {text}.")
        except EvictionError as error:
            found[node] = error
    return found


def _volume_affinities(api: Api) -> dict[tuple[str, str], list[Object]]:
    """The node selector terms of each bound claim. Without the right to read them, rule 3 has to catch the rest."""
    found = {}
    with suppress(ApiError):
        for volume in api.items(paths.resource("v1", "persistentvolumes")):
            claim, required = volume["spec"].get("claimRef"), (volume["spec"].get("nodeAffinity") or {}).get("required")
            if claim and required:
                found[claim["namespace"], claim["name"]] = required["nodeSelectorTerms"]
    return found


def _with_volumes(pod: Object, volumes: Mapping[tuple[str, str], list[Object]]) -> Object:
    """A local or zonal volume binds its pod as a required node affinity would."""
    for volume in pod["spec"].get("volumes") or ():
        claim = pod["metadata"]["namespace"], (volume.get("persistentVolumeClaim") or {}).get("claimName", "")
        if claim in volumes:
            terms = [
                {key: [*one.get(key, ()), *other.get(key, ())] for key in ("matchExpressions", "matchFields")}
                for one in (required_affinity(pod["spec"]) or {}).get("nodeSelectorTerms") or [{}]
                for other in volumes[claim]
            ]
            required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
            pod["spec"]["affinity"] = {"nodeAffinity": required}
    return pod


def _pool_grows(api: Api, node: Object) -> bool:
    """Whether Karpenter made the node, or the cluster autoscaler reports room in a group that is named for its pool."""
    labels, status = node["metadata"].get("labels") or {}, ""
    with suppress(ApiError):
        status = ((api.find(AUTOSCALER_STATUS) or {}).get("data") or {}).get("status", "")
    pools = [f"-{labels[label]}-" for label in POOL_LABELS if label in labels]
    groups = [name.rpartition("/")[2] for name, size, most in _GROUP.findall(status) if int(size) < int(most)]
    return KARPENTER in labels or any(pool in f"-{group}-".replace(".", "-") for group in groups for pool in pools)
