"""Made-up nodes and drills, for looking at reports of any size without a cluster."""

import random

from ansible_collections.headroom.eviction.plugins.plugin_utils._document import junit, page, terminal
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import Inputs, review
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.audit import Subject, node_entry
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.report import Scope, build_report

GI = 2**30
POLICY = {
    "evictionHard": {"memory.available": "1Gi"},
    "evictionSoft": {"memory.available": "3Gi"},
    "evictionSoftGracePeriod": {"memory.available": "90s"},
    "evictionMaxPodGracePeriod": 60,
    "kubeReserved": {"cpu": "90m", "memory": "3645Mi"},
}


def facts(flags=(), free=0.5, disk_free=0.6, dropin=None):
    """What is read from a node with 8 cores and 32Gi that runs a drop-in and some flags."""
    dropin = POLICY if dropin is None else dropin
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


def node(name, *pressures, ready="True", taints=(), **spec):
    """Such a node's object."""
    conditions = [{"type": kind, "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"} for kind in pressures]
    return {
        "metadata": {"name": name},
        "spec": {"taints": list(taints), **spec},
        "status": {
            "conditions": [*conditions, {"type": "Ready", "status": ready}],
            "capacity": facts()["capacity"],
            "nodeInfo": {"kubeletVersion": "v1.34.3"},
        },
    }


def entry(name, known, wanted, koordlet=None, state=None, **subject):
    return node_entry(Subject(name, wanted=wanted, **subject), known, state or node(name), koordlet)


def fleet(size):
    """Nodes that follow the policy, except every fiftieth, on which a flag replaces the hard thresholds."""
    rng = random.Random(1)
    return [
        entry(
            f"worker-{number:03}",
            facts(
                ["--eviction-hard=nodefs.available<5%"] if number % 50 == 7 else [],
                rng.uniform(0.15, 0.8),
                rng.uniform(0.2, 0.9),
            ),
            POLICY,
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


def report(nodes, drills=None, fail_on="unreadable", cluster=(), others=(), accept=()):
    named = {"server": "https://10.0.0.1:6443", "context": "production", "user": "auditor"}
    scope = Scope(named, [*(each["name"] for each in nodes), *others], cluster, accept)
    return build_report("audit" if drills is None else "verify", "2026-01-01T00:00:00Z", nodes, drills, scope, fail_on)


def render_table(made):
    return terminal.render_terminal(document_of(made))


def render_page(made):
    return page.render_page(document_of(made))


def render_junit(made):
    return junit.render_junit(document_of(made))


def scripted_cluster(names, odd):
    """A script for the stand-in API server. `odd` gives some nodes their own `configz`, `summary` or `pods`."""
    disk = {"availableBytes": 120 * GI, "capacityBytes": 200 * GI}
    figures = {"memory": {"availableBytes": 16 * GI, "workingSetBytes": 16 * GI}, "fs": disk}
    usual = {"configz": {"kubeletconfig": facts()["settings"]}, "summary": {"node": figures}, "pods": []}
    nodes = {name: node(name) for name in names}

    def answer(request):
        parts = request.path.split("/")[3:]
        if parts == ["nodes"]:
            return {"metadata": {}, "items": list(nodes.values())}
        if parts == ["pods"]:
            pods = {**usual, **odd.get(request.query.get("fieldSelector", "").partition("=")[2], {})}["pods"]
            return {"metadata": {}, "items": pods} if isinstance(pods, list) else pods
        if parts[:1] == ["nodes"] and parts[1] in nodes:
            return nodes[parts[1]] if len(parts) == 2 else {**usual, **odd.get(parts[1], {})}[parts[-1]]
        return 404, {"kind": "Status", "code": 404, "reason": "NotFound", "message": "not found"}

    return answer
