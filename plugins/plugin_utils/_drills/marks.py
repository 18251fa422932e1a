"""How everything that a drill creates is marked, so that it can be found after a cancelled job."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, Object
from .._k8s.waiting import Deadline, poll
from .._values.errors import EvictionError

#: A label on objects, the key of the drill's taint, and the annotation that locks a node. Its value names the drill.
DRILL = "headroom.eviction/drill"
ROLE = "headroom.eviction/role"
NODE = "headroom.eviction/node"
FORMAT = "headroom.eviction/format"
VERSION = 1
_RENEW_SECONDS = 3


def marked(body: Object, drill: str, node: str | None) -> Object:
    """Return a manifest with the marks added."""
    metadata = body["metadata"]
    labels = {**metadata.get("labels", {}), DRILL: drill}
    annotations = {**metadata.get("annotations", {}), FORMAT: str(VERSION), NODE: node or ""}
    return {**body, "metadata": {**metadata, "labels": labels, "annotations": annotations}}


def require_free(node: Object, drill: str) -> None:
    """Fail if another drill's claim on a Node still holds."""
    holder, expires = _holder(_claim(node))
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
        record = {"version": VERSION, "drill": drill, "expires": int(time.time() + seconds), "renewed": time.time()}
        found["metadata"].setdefault("annotations", {})[DRILL] = json.dumps(record)

    api.update(paths.nodes(node), claim)


def keep_renewed(api: Api, node: str, drill: str) -> Callable[[], None]:
    """Show that the drill is alive, until the returned function is called."""

    def renew(found: Object) -> None:
        if (record := _claim(found)).get("drill") == drill:
            found["metadata"]["annotations"][DRILL] = json.dumps({**record, "renewed": time.time()})

    def run() -> None:
        while not ended.wait(_RENEW_SECONDS):
            with suppress(EvictionError):
                api.update(paths.nodes(node), renew)

    ended = threading.Event()
    threading.Thread(target=run, daemon=True).start()
    return ended.set


def running(api: Api, nodes: Mapping[str, Object]) -> set[str]:
    """The nodes whose drill is alive. That shows in its renewing the lock, whatever the controllers' clocks say."""
    claims = {name: _claim(node) for name, node in nodes.items()}
    waiting = {name for name, claim in claims.items() if "renewed" in claim and _holder(claim)[1] > time.time()}
    alive: set[str] = set()

    def all_have_shown() -> bool:
        alive.update(
            name for name in waiting - alive if _claim(api.find(paths.nodes(name)) or nodes[name]) != claims[name]
        )
        return alive == waiting

    poll(all_have_shown, Deadline(3 * _RENEW_SECONDS), 1)
    return alive


def unmark(node: Object, drill: str | None = None) -> None:
    """Take one drill's taints, label and claim off a Node object, or those of any drill."""
    labels = node["metadata"].get("labels") or {}
    if DRILL in labels and drill in (None, labels[DRILL]):
        del labels[DRILL]
    annotations = node["metadata"].get("annotations") or {}
    if DRILL in annotations and drill in (None, _holder(_claim(node))[0]):
        del annotations[DRILL]
    untaint(node, drill)


def untaint(node: Object, drill: str | None = None) -> None:
    """Take one drill's taints off a Node object, or those of any drill."""
    if taints := node["spec"].get("taints"):
        node["spec"]["taints"] = [t for t in taints if t["key"] != DRILL or drill not in (None, t.get("value"))]


def _claim(node: Object) -> dict[str, Any]:
    try:
        return dict(json.loads((node["metadata"].get("annotations") or {}).get(DRILL) or ""))
    except (ValueError, TypeError):
        return {}


def _holder(claim: Mapping[str, Any]) -> tuple[str, float]:
    try:
        return str(claim["drill"]), float(claim["expires"])
    except (ValueError, KeyError, TypeError):
        return "", 0
