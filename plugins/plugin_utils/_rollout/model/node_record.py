"""What runs keep on a Node: who holds it, which work is unfinished, and which policies have been halted."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any, TypedDict

from ..._k8s.model.nodes import Node
from ..._k8s.model.ownership import Record
from ..._values.claims import Claims
from ..._values.listing import some

RECORD = Record("headroom.eviction/run", "format", "run", "unreadable_record", "remove it, and check the node by hand")
#: Labels, so that a list need not return every Node. One names the holder, and the other a policy that has passed.
ACTIVE, PASSED = "headroom.eviction/run", "headroom.eviction/passed"
NO_HOLDER = "ended"
HALTS_KEPT = 5


class Hold(TypedDict):
    """A run's claim on a node. A node that only awaits its soak or its rollback is held, but not in flight."""

    holder: str
    launch: str
    playbook: str
    policy: str
    zone: str
    control_plane: bool
    batch: str
    in_flight: bool
    removes_pods: bool
    renewed: float


class Work(TypedDict):
    """The evidence that is still owed: each displaced workload's Ready pods, without those that are to go."""

    policy: str
    kubelet_answered: bool
    workloads: dict[str, int]
    pods: list[str]


class Change(TypedDict):
    """What a rollout has changed. `before` and `after` are the collection's own kubelet settings, if it touched those.

    `known` identifies what a soak would have found before the change.
    """

    policy: str
    #: The policies of earlier changes that never passed, and that this one was made on top of.
    on_top_of: list[str]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    on_trial: bool
    taints_added: list[str]
    taints_removed: list[str]
    #: Who had set the values that a rollback brings back.
    claims: Claims
    soak: float
    known: list[str]
    passed: bool


class Halt(TypedDict):
    """It stops the rest of its launch, and with a `policy` every later run of that."""

    launch: str
    policy: str
    node: str
    code: str


class NodeRecord(TypedDict, total=False):
    hold: Hold
    work: Work
    change: Change
    halts: list[Halt]


def digest(value: object, length: int = 12) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def read(node: Node) -> NodeRecord:
    record: NodeRecord | None = RECORD.read(node["metadata"], _checked)
    return record or {}


def _checked(stored: Any) -> Any:
    parts = [(kind, stored[key]) for key, kind in (("hold", Hold), ("work", Work), ("change", Change)) if key in stored]
    if any(kind.__annotations__.keys() - part.keys() for kind, part in [*parts, *((Halt, h) for h in halts(stored))]):
        raise ValueError("a field is missing")
    return stored


def halts(record: NodeRecord) -> list[Halt]:
    return record.get("halts", [])


def metadata(record: NodeRecord) -> dict[str, dict[str, str | None]]:
    """The annotation and the labels for a record. None stands for one that is to go."""
    kept: dict[str, Any] = {key: part for key, part in record.items() if part}
    is_active = kept.keys() - {"change"} if passed(record) else kept
    return {
        "annotations": {RECORD.annotation: RECORD.dump(kept, separators=(",", ":"), sort_keys=True)},
        "labels": {
            ACTIVE: kept.get("hold", {}).get("holder", NO_HOLDER) if is_active else None,
            PASSED: passed(record),
        },
    }


def passed(record: NodeRecord) -> str | None:
    """The policy of a change whose soak has passed."""
    change = record.get("change")
    return change["policy"] if change and change["passed"] else None


def unfinished(record: NodeRecord) -> Change | None:
    """A change whose soak has not passed."""
    change = record.get("change")
    return change if change and not change["passed"] else None


def halt_for(records: Mapping[str, NodeRecord], policy: str, launch: str, lifted: bool) -> Halt | None:
    """The halt that stops a run. Nothing lifts one of its own launch."""
    found = (halt for record in records.values() for halt in halts(record))
    return next((each for each in found if each["launch"] == launch or (each["policy"] == policy and not lifted)), None)


def obstacle(node: str, own: Hold, others: Mapping[str, Hold], limit: int, alone: bool) -> str | None:
    """Why a run has to wait for a node. `others` are the live holds, and `alone` says that the policy is untried."""
    if node in others:
        return f"a run of {others[node]['playbook']} holds it"
    flying = {name: hold for name, hold in others.items() if hold["in_flight"]}
    if limit and len(flying) >= limit:
        return f"{some(sorted(flying))} in flight, and kubelet_max_concurrent_restarts is {limit}"
    for name, hold in others.items():
        if name in flying and own["control_plane"] and hold["control_plane"]:
            return f"the control plane {name} is in flight"
        if name in flying and alone and hold["policy"] == own["policy"]:
            return f"the policy is being tried on {name}"
        if hold["launch"] == own["launch"] and hold["holder"] != own["holder"] and hold["zone"] != own["zone"]:
            return f"another slice is at work on {name}, in another zone"
    return None
