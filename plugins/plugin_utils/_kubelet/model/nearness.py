"""When a node counts as near a threshold, for the alerts and for the workloads at risk alike."""

from __future__ import annotations

#: The use, as a share of that at which the kubelet starts to evict. Image GC lets a healthy disk come close.
NEAR = {"memory": 0.9, "disk": 0.97}
