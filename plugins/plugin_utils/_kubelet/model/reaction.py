"""How long the kubelet takes to stop a pod whose memory grows, and so which rate of growth a margin withstands."""

from __future__ import annotations

#: The eviction manager looks at its signals this often. On cgroup v2 nothing wakes it in between.
ROUND_SECONDS = 10
#: From the look that finds a threshold crossed until the victim's processes are gone, on a slow node.
KILL_SECONDS = 5
REACTION_SECONDS = ROUND_SECONDS + KILL_SECONDS


def margin_for(rate: int, grace_period: float = 0) -> int:
    """Return the bytes that must lie between a threshold and the kernel's limit, for growth in bytes a second."""
    return round(rate * (REACTION_SECONDS + grace_period))


def rate_withstood(margin: int, grace_period: float = 0) -> int:
    """Return the fastest growth, in bytes a second, that the kubelet stops within a margin wherever its round falls."""
    return max(0, int(margin / (REACTION_SECONDS + grace_period)))
