"""What a drain and a taint both read: where removed pods will go, and why some have not gone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from . import paths
from .api import Api, ApiError, Object
from .model import scheduling
from .model.blockers import Evidence
from .model.pod_summary import PodSummary
from .model.scheduling import Replacement
from .parallel import attempt_all
from .pod_lister import PodLister
from .selection import list_nodes
from .task import Task


def foresee_replacements(
    task: Task, lister: PodLister, removed: Sequence[PodSummary], planned: Mapping[str, Object]
) -> list[Replacement] | None:
    """Warn of replacements that come back or fit nowhere, with ``planned`` as the new fields of each node's spec.

    Returns None if the account may not see the rest of the cluster, which is no reason to stop a drain.
    """
    if not any(pod.owner not in (None, "Node") and not (pod.finished or pod.terminating) for pod in removed):
        return []
    try:
        nodes = [node | {"spec": node["spec"] | planned.get(name, {})} for name, node in list_nodes(task.api).items()]
        found = scheduling.replacements(removed, nodes, lister.requested)
    except ApiError as error:
        if error.status != 403:
            raise
        task.warn(f"replacements_unknown: where the replacements will run was not examined. {error.message}")
        return None
    for finding in scheduling.findings(found):
        task.warn(f"{finding.code}: {finding.message}")
    return found


def gather_evidence(api: Api, pods: Sequence[PodSummary]) -> Evidence:
    """Read what surrounds pods that are stuck. A read that fails only makes the explanation less exact."""
    namespaces = {pod.namespace for pod in pods}
    return Evidence(
        attempt_all(lambda name: api.get(paths.nodes(name)), {pod.node for pod in pods}).done,
        attempt_all(lambda name: {pod["metadata"]["uid"]: pod for pod in api.items(paths.pods(name))}, namespaces).done,
        attempt_all(lambda name: list(api.items(paths.budgets(name))), namespaces).done,
    )
