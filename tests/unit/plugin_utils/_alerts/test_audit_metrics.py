"""audit.prom, as promtool and the alerts read it."""

from collections import Counter

from ansible_collections.headroom.eviction.plugins.plugin_utils._alerts.model import audit_metrics
from support.prometheus import promtool
from support.sample_fleet import GI, POLICY, entry, facts, fleet, report


def samples(text):
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))


def test_promtool_accepts_it_whatever_a_node_is_called():
    text = audit_metrics.exposition(report([*fleet(2), entry('odd"\\\nname', facts(), POLICY)]))
    promtool("check", "metrics", stdin=text)
    assert samples(text)[audit_metrics.TIMESTAMP] == "1767225600"


def test_it_tells_drift_and_headroom_and_no_zero_for_what_is_unknown():
    nodes = [
        entry("sound", facts(), POLICY),
        entry("drifted", facts(), {"evictionHard": {"memory.available": "2Gi"}, "evictionMaxPodGracePeriod": 5}),
        entry("dead", {}, POLICY),
        entry("without-policy", facts(), {}),
    ]
    found = samples(audit_metrics.exposition(report(nodes)))
    drift = {name.split('"')[1]: value for name, value in found.items() if name.startswith(audit_metrics.DRIFT)}
    assert drift == {"sound": "0", "drifted": "2"}
    assert [found[f'headroom_eviction_node_read{{node="{name}"}}'] for name in ("sound", "dead")] == ["1", "0"]
    memory = '{node="sound",signal="memory.available"}'
    assert [int(found[f"headroom_eviction_node_{name}{memory}"]) for name in ("threshold", "headroom")] == [
        3 * GI,
        13 * GI,
    ]


def test_more_findings_bring_no_more_series():
    wanted = {"kubeReserved": dict.fromkeys(("cpu", "memory", "pid", "ephemeral-storage"), "1"), **POLICY}
    text = audit_metrics.exposition(report([entry("a", facts(), POLICY), entry("b", facts(free=0.01), wanted)]))
    by_node = Counter(name.split('"')[1] for name in samples(text) if "{node=" in name)
    assert by_node["a"] == by_node["b"] <= audit_metrics.MOST_A_NODE == 19
