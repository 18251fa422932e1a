"""The nodes that a task's ``nodes`` or ``label_selectors`` stand for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .. import _option_types as option_types
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import some
from . import paths
from .api import Api, Object
from .model import cordons, policy_record
from .model.ownership import TAINTS
from .model.selectors import label_query
from .parallel import THREADS, run_all

#: Up to this many nodes are asked about one by one; for more, one cluster-wide list is cheaper.
FEW = THREADS


def _selectors(given: object, option: str) -> list[str]:
    query = label_query(given, option)
    return [query] if query else []


SELECTORS = option_types.Option(_selectors, type="list", elements="str")
SELECTION = {"nodes": option_types.names(), "label_selectors": SELECTORS}


def select_nodes(api: Api, params: Mapping[str, Any]) -> dict[str, Object]:
    """Return the chosen nodes by name. Choosing none, or one that does not exist, is an error."""
    names = lenient.string_list(params["nodes"], "nodes")
    selector = label_query(params["label_selectors"], "label_selectors")
    if bool(names) == bool(selector):
        raise EvictionError("invalid_option", "Give either nodes or label_selectors, and do not leave it empty.")
    if names:
        return named_nodes(api, names)
    found = list_nodes(api, selector)
    if not found:
        raise EvictionError("no_nodes_matched", f"No node of the cluster at {api.host} has the labels {selector}.")
    return found


def named_nodes(api: Api, names: Sequence[str]) -> dict[str, Object]:
    """Return these nodes by name, or fail naming those that do not exist."""
    wanted = sorted(set(names))
    found = existing_nodes(api, wanted)
    unknown = [name for name in wanted if name not in found]
    if unknown:
        raise EvictionError("node_not_found", f"The cluster at {api.host} has no node named {some(unknown)}.")
    return {name: found[name] for name in wanted}


def existing_nodes(api: Api, names: Sequence[str]) -> dict[str, Object]:
    """Return those of these nodes that exist, and perhaps others."""
    if len(names) > FEW:
        return list_nodes(api)
    fetched = run_all(lambda name: api.find(paths.nodes(name)), names)
    return {name: _essentials(node) for name, node in fetched.items() if node}


def list_nodes(api: Api, selector: str | None = None) -> dict[str, Object]:
    """Return the nodes that match a label selector, or all."""
    return {
        node["metadata"]["name"]: _essentials(node) for node in api.items(paths.nodes(), {"labelSelector": selector})
    }


def _essentials(node: Object) -> Object:
    """Drop the bulk of a Node: its images, its managed fields and the annotations that nothing here reads."""
    metadata, status = node["metadata"], node.get("status", {})
    metadata.pop("managedFields", None)
    annotations = metadata.get("annotations") or {}
    ours = (TAINTS.annotation, cordons.RECORD.annotation, policy_record.RECORD.annotation)
    needed = [key for key in annotations if key in ours or key.endswith("/node-args")]
    metadata["annotations"] = {key: annotations[key] for key in needed}
    kept = {key: status[key] for key in ("allocatable", "capacity", "conditions", "nodeInfo") if key in status}
    return {"metadata": metadata, "spec": node.get("spec", {}), "status": kept}
