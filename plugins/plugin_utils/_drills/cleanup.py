"""Finds and removes what cancelled drills left behind, by its marks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .. import _option_types as option_types
from .._k8s import nodes, paths
from .._k8s.api import Api, Object
from .._k8s.model import pods
from .._k8s.model.taints import format_taint
from .._k8s.parallel import read_all, run_all
from .._k8s.task import Task
from .._k8s.waiting import Deadline, poll
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import count, some
from . import marks
from .model import pressure

ARGUMENT_SPEC: dict[str, Any] = {
    "nodes": option_types.names(),
    "timeout": option_types.text(default="2m"),
}

#: What drills create, in the order of removal.
_RESOURCES = (
    ("work.karmada.io/v1alpha2", "clusterresourcebindings"),
    ("cluster.karmada.io/v1alpha1", "clusters"),
    ("policy/v1", "poddisruptionbudgets"),
    ("v1", "pods"),
    ("scheduling.k8s.io/v1", "priorityclasses"),
    ("v1", "namespaces"),
)


@dataclass(frozen=True)
class Leftover:
    """A marked object, and the node whose drill made it."""

    name: str
    path: str
    node: str


def clean_up(task: Task) -> dict[str, Any]:
    """Remove the leftovers of drills on the given nodes, or on all, and name the kubelets that are still staged."""
    api = task.api
    scope = set(lenient.string_list(task.params["nodes"], "nodes"))
    deadline = task.limit(lenient.seconds(task.params["timeout"], "timeout"))
    listed = ((node["metadata"]["name"], node) for node in api.items(paths.nodes()))
    chosen = {name: node for name, node in listed if not scope or name in scope}
    if missing := sorted(scope - chosen.keys()):
        task.warn(f"The cluster has no Node named {some(missing)}.")
    if busy := marks.running(api, chosen):
        task.warn(f"A drill is running on {some(sorted(busy))}, so nothing was removed there.")
    chosen = {name: node for name, node in chosen.items() if name not in busy}
    objects = [each for each in _marked_objects(api) if each.node not in busy]
    if others := sorted({each.node for each in objects if scope and each.node not in scope}):
        task.warn(f"Objects of drills on {some([each or 'no node' for each in others])} were left, as not chosen.")
    objects = [each for each in objects if each.node not in others]
    marked = {name: found for name, node in chosen.items() if (found := _node_marks(node))}
    removed = [f"node/{name} {mark}" for name, found in marked.items() for mark in found]
    removed += [each.name for each in objects]
    if not task.check_mode:
        run_all(lambda name: api.update(paths.nodes(name), marks.unmark), marked)
        _delete(api, objects, deadline)
    staged = _staged(task, [name for name, node in chosen.items() if pods.is_ready(node)], deadline)
    return {
        "changed": bool(removed),
        "removed": removed,
        "changed_nodes": sorted({*marked, *(each.node for each in objects if each.node)}),
        "staged_nodes": [name for name, is_staged in staged.items() if is_staged],
        "unread_nodes": sorted(chosen.keys() - staged.keys()),
        "missing_nodes": missing,
        "msg": f"Found {count(len(removed), 'leftover')} of drills.",
        "diff": {"before": "".join(f"{name}\n" for name in removed), "after": ""},
    }


def _marked_objects(api: Api) -> list[Leftover]:
    found = []
    for version, plural in _RESOURCES:
        # Discovery needs no permission, whereas listing what is not served may be answered with 403.
        if "karmada" in version and api.find(f"/apis/{version}") is None:
            continue
        for item in api.items(paths.resource(version, plural), {"labelSelector": marks.DRILL}):
            metadata = item["metadata"]
            annotations = metadata.get("annotations") or {}
            if marks.FORMAT not in annotations:  # the label alone may have been copied onto anything
                continue
            name = "/".join(filter(None, (plural, metadata.get("namespace"), metadata["name"])))
            path = paths.resource(version, plural, metadata["name"], namespace=metadata.get("namespace"))
            found.append(Leftover(name, path, annotations.get(marks.NODE, "")))
    return found


def _node_marks(node: Object) -> list[str]:
    taints = [format_taint(taint) for taint in node["spec"].get("taints") or () if taint["key"] == marks.DRILL]
    others = {"label": "labels", "lock": "annotations"}
    return taints + [name for name, field in others.items() if marks.DRILL in (node["metadata"].get(field) or {})]


def _delete(api: Api, objects: list[Leftover], deadline: Deadline) -> None:
    for each in objects:
        api.delete(each.path, {"gracePeriodSeconds": 1})

    def remaining() -> list[str]:
        return [each.name for each in objects if api.find(each.path)]

    if not poll(lambda: not remaining(), deadline):
        raise EvictionError(
            "timeout",
            f"{some(remaining())} did not go within {deadline.seconds:g} s. A pod stays while its node is down.",
            changed=True,
        )


def _staged(task: Task, names: list[str], deadline: Deadline) -> dict[str, bool]:
    """Tell of each kubelet that answers whether it runs with a drill's settings."""
    tally = read_all(lambda name: pressure.is_marked(nodes.configz(task.api, name, attempts=2)), names, deadline)
    if tally.failed:
        cause = next(iter(tally.failed.values())).message
        task.warn(f"Cannot tell whether settings are staged on {some(list(tally.failed))}; any expire unaided. {cause}")
    return tally.done
