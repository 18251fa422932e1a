"""Whose a cordon is. An annotation names the owner, and the Node's managed fields show that it still holds."""

from __future__ import annotations

from typing import Any

from .nodes import Node
from .ownership import Record, annotation

RECORD = Record("headroom.eviction/cordon", "format", "cordon", "unreadable_record", "remove it, and uncordon by hand")
MANAGER = "headroom-eviction-cordon"


def claimant(node: Node) -> str | None:
    """Return the owner that the annotation names. Someone may have uncordoned the node since, and cordoned it anew."""
    return RECORD.read(node["metadata"], lambda cordon: str(cordon["owner"]))


def holds(node: Node, owner: str) -> bool:
    """Tell whether the node's present cordon is the one that the owner set."""
    ours = (each for each in node["metadata"].get("managedFields") or () if each.get("manager") == MANAGER)
    wrote = any("f:unschedulable" in (each.get("fieldsV1") or {}).get("f:spec", ()) for each in ours)
    return wrote and claimant(node) == owner


def patch(node: Node, closed: bool, owner: str | None) -> dict[str, Any]:
    """Return the merge patch that cordons or uncordons the node, which is empty if there is nothing to do.

    Without an owner it ends any claim, so that the claimant will not lift a cordon on which someone else relies.
    """
    is_closed = bool(node["spec"].get("unschedulable"))
    spec = {"spec": {"unschedulable": closed or None}}
    if owner is None:
        if annotation(node["metadata"], RECORD.annotation) is not None:
            return {**(spec if closed or is_closed else {}), "metadata": {"annotations": {RECORD.annotation: None}}}
        return spec if closed != is_closed else {}
    if is_closed if closed else claimant(node) != owner:
        return {}
    metadata = {
        "annotations": {RECORD.annotation: RECORD.dump({"owner": owner}) if closed else None},
        "resourceVersion": node["metadata"]["resourceVersion"],
    }
    return {**(spec if closed or holds(node, owner) else {}), "metadata": metadata}
