"""How everything that a drill creates is marked, so that it can be found after a cancelled job."""

from __future__ import annotations

import json
import time

from .._k8s import paths
from .._k8s.api import Api, Object
from .._values.errors import EvictionError

#: A label on objects, the key of the drill's taint, and the annotation that locks a node. Its value names the drill.
DRILL = "headroom.eviction/drill"
ROLE = "headroom.eviction/role"
NODE = "headroom.eviction/node"
FORMAT = "headroom.eviction/format"
VERSION = 1


def marked(body: Object, drill: str, node: str | None) -> Object:
    """Return a manifest with the marks added."""
    metadata = body["metadata"]
    labels = {**metadata.get("labels", {}), DRILL: drill}
    annotations = {**metadata.get("annotations", {}), FORMAT: str(VERSION), NODE: node or ""}
    return {**body, "metadata": {**metadata, "labels": labels, "annotations": annotations}}


def require_free(node: Object, drill: str) -> None:
    """Fail if another drill's claim on a Node still holds."""
    holder, expires = _holder((node["metadata"].get("annotations") or {}).get(DRILL))
    if holder not in ("", drill) and expires > time.time():
        raise EvictionError(
            "drill_in_progress",
            f"Drill {holder} holds the node for up to {expires - time.time():.0f} s more. Wait for it, "
            "or run the playbook headroom.eviction.cleanup if its job was cancelled.",
        )


def lock(api: Api, node: str, drill: str, seconds: float) -> None:
    """Claim a node for one drill. The claim lapses by itself, so a killed job blocks nothing for long."""

    def claim(found: Object) -> None:
        require_free(found, drill)
        record = {"version": VERSION, "drill": drill, "expires": int(time.time() + seconds)}
        found["metadata"].setdefault("annotations", {})[DRILL] = json.dumps(record)

    api.update(paths.nodes(node), claim)


def unmark(node: Object, drill: str | None = None) -> None:
    """Take one drill's taints, label and claim off a Node object, or those of any drill."""
    labels = node["metadata"].get("labels") or {}
    if DRILL in labels and drill in (None, labels[DRILL]):
        del labels[DRILL]
    annotations = node["metadata"].get("annotations") or {}
    if DRILL in annotations and drill in (None, _holder(annotations[DRILL])[0]):
        del annotations[DRILL]
    untaint(node, drill)


def untaint(node: Object, drill: str | None = None) -> None:
    """Take one drill's taints off a Node object, or those of any drill."""
    if taints := node["spec"].get("taints"):
        node["spec"]["taints"] = [t for t in taints if t["key"] != DRILL or drill not in (None, t.get("value"))]


def _holder(claim: str | None) -> tuple[str, float]:
    try:
        record = json.loads(claim or "")
        return str(record["drill"]), float(record["expires"])
    except (ValueError, KeyError, TypeError):
        return "", 0
