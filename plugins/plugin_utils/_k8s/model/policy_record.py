"""What a Node tells of its policy, so that the next one knows without a login whether it has something to take back."""

from __future__ import annotations

from typing import Any, TypedDict

from .nodes import Node
from .ownership import Record

RECORD = Record("headroom.eviction/policy", "format", "policy", "unreadable_record", "remove it, and run configure")


class PolicyRecord(TypedDict, total=False):
    """`host` is the Node's name in the inventory. `kubelet` names the policy's settings."""

    host: str
    kubelet: list[str]


def read(node: Node) -> PolicyRecord:
    return RECORD.read(node["metadata"], _parse) or PolicyRecord()


def of(host: str, node: str, settings: list[str], has_taints: bool = False) -> PolicyRecord:
    """The record holds only what cannot be known otherwise, so most Nodes without kubelet settings need none."""
    record = PolicyRecord(kubelet=settings) if settings else PolicyRecord()
    return {**record, "host": host} if host != node and (settings or has_taints) else record


def patch(record: PolicyRecord) -> dict[str, Any]:
    return {"metadata": {"annotations": {RECORD.annotation: RECORD.dump(record, separators=(",", ":"))}}}


def _parse(stored: Any) -> PolicyRecord:
    record = PolicyRecord(host=str(stored["host"])) if "host" in stored else PolicyRecord()
    return {**record, "kubelet": [str(each) for each in stored["kubelet"]]} if "kubelet" in stored else record
