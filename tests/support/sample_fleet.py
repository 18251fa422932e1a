"""Made-up nodes and drills, for looking at reports of any size without a cluster."""

import random

from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import Inputs, review
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.audit import node_entry
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.report import build_report

GI = 2**30
POLICY = {
    "evictionHard": {"memory.available": "1Gi"},
    "evictionSoft": {"memory.available": "3Gi"},
    "evictionSoftGracePeriod": {"memory.available": "90s"},
    "evictionMaxPodGracePeriod": 60,
    "kubeReserved": {"cpu": "90m", "memory": "3645Mi"},
}


def facts(flags=(), free=0.5, disk_free=0.6, dropin=POLICY):
    """What is read from a node with 8 cores and 32Gi that runs a drop-in and some flags."""
    verdict = review(Inputs("1.34.3", {"systemReserved": {"memory": "1Gi"}}, [("50.conf", dropin)], flags))
    disk = {"available": int(200 * GI * disk_free), "capacity": 200 * GI}
    return {
        "version": "v1.34.3",
        "settings": verdict.settings,
        "sources": verdict.sources,
        "pending_restart": False,
        "capacity": {"cpu": "8", "memory": "32Gi", "ephemeral-storage": "200Gi"},
        "headroom": {
            "memory.available": {"available": int(32 * GI * free), "capacity": 32 * GI},
            "nodefs.available": disk,
            "imagefs.available": disk,
            "pid.available": {"available": 30_000, "capacity": 32_768},
        },
    }


def fleet(size):
    """Nodes that follow the policy, except every fiftieth, on which a flag replaces the hard thresholds."""
    rng = random.Random(1)
    return [
        node_entry(
            f"worker-{number:03}",
            facts(
                ["--eviction-hard=nodefs.available<5%"] if number % 50 == 7 else [],
                rng.uniform(0.15, 0.8),
                rng.uniform(0.2, 0.9),
            ),
            POLICY,
            None,
        )
        for number in range(size)
    ]


def drill(node="worker-000", **changes):
    return {
        "kind": "memory",
        "node": node,
        "expect": "evicted",
        "passed": True,
        "verdict": "evicted",
        "msg": "The hog was evicted.",
        "seconds": 9.4,
        "staged": True,
        "threshold": {"signal": "memory.available", "type": "soft", "value": "15Gi"},
        "evidence": {"pods": [{"name": "hog", "outcome": "evicted", "reason": "Evicted"}]},
        "timeline": [{"seconds": 1.0, "event": "probes running"}, {"seconds": 10.4, "event": "hog evicted"}],
        **changes,
    }


def report(nodes, drills=None, fail_on="unreadable", cluster=()):
    return build_report(
        "audit" if drills is None else "verify", "2026-01-01T00:00:00Z", nodes, drills, cluster, fail_on
    )
