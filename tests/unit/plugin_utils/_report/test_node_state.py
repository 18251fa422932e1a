"""The Node's own conditions and taints, what a report leaves out, and accepted warnings."""

import ast
from pathlib import Path

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import taints
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model import findings
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.audit import TaintPolicy
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.sample_fleet import POLICY, entry, facts, node, render_junit, render_page, render_table, report

UTILS = Path(__file__).resolve().parents[4] / "plugins/plugin_utils"


def messages(judged):
    return {finding["code"]: finding["message"] for finding in judged["findings"]}


def reclaiming(amount):
    return {**POLICY, "evictionMinimumReclaim": {"nodefs.available": amount}}


@pytest.mark.parametrize(
    ("condition", "known", "words"),
    [
        ("MemoryPressure", facts(free=1 / 16), ["is 2Gi, below evictionSoft[memory.available] (3Gi)", "1Gi more"]),
        (
            "DiskPressure",
            facts(disk_free=0.23, dropin=reclaiming("25%")),
            ["is 46Gi, above evictionHard[nodefs.available] (10%)", "adds 50Gi", "until 70Gi is free", "5m0s after"],
        ),
        ("DiskPressure", facts(dropin=reclaiming("95%")), ["never ends"]),
        ("PIDPressure", facts(), ["No threshold is met any more", "5m0s"]),
        ("MemoryPressure", {}, ["its cause is unknown"]),
    ],
    ids=["breached", "minimum reclaim", "endless", "transition period", "kubelet not read"],
)
def test_pressure_is_an_error_that_says_why_it_holds_and_when_it_ends(condition, known, words):
    judged = entry("a", known, POLICY, state=node("a", condition))
    assert judged["status"] == "error"
    assert [each for each in words if each not in messages(judged)["under_pressure"]] == []
    assert condition in render_table(report([judged])).partition("RESTART  STATE")[2].splitlines()[1]


def test_a_disk_short_of_its_minimum_reclaim_that_has_not_fired_is_clean():
    assert entry("a", facts(disk_free=0.23, dropin=reclaiming("25%")), POLICY)["status"] == "ok"


@pytest.mark.parametrize(
    ("ready", "key", "codes"),
    [
        ("True", "pool", []),
        ("True", "node.kubernetes.io/unschedulable", []),
        ("True", "node.kubernetes.io/out-of-service", ["node_tainted"]),
        ("True", "node.kubernetes.io/disk-pressure", ["node_tainted"]),
        ("True", "headroom.eviction/drill", ["node_tainted"]),
        ("Unknown", "node.kubernetes.io/unreachable", ["node_not_ready"]),
    ],
)
def test_every_taint_is_listed_and_one_that_means_trouble_is_a_finding(ready, key, codes):
    judged = entry("a", facts(), POLICY, state=node("a", ready=ready, taints=[{"key": key, "effect": "NoSchedule"}]))
    assert list(messages(judged)) == codes
    assert f"{key}:NoSchedule" in render_page(report([judged]))


def test_taints_drift_as_node_taint_would_change_them():
    state = node("a", taints=[{"key": "pool", "value": "web", "effect": "NoSchedule"}])

    def drift(listed):
        policy = TaintPolicy(taints.parse_taints(listed), "present", False)
        return [
            (each["wanted"], each["running"]) for each in entry("a", facts(), {}, state=state, taints=policy)["drift"]
        ]

    assert drift("pool=web:NoSchedule") == []
    assert drift("pool=db:NoSchedule, gpu:NoExecute") == [
        ("pool=db:NoSchedule", "pool=web:NoSchedule"),
        ("gpu:NoExecute", None),
    ]


def test_every_form_names_the_cluster_and_what_was_not_seen():
    unread = entry("b", {"findings": [{"code": "kubelet_unreachable", "message": "Down."}]}, POLICY)
    result = report([entry("a", facts(), {}), unread], others=["c", "d"])
    assert result["summary"]["coverage"]["not_chosen"] == {"count": 2, "nodes": ["c", "d"]}
    assert "0 clean, 1 with no finding but no policy" in render_table(result)
    for render in (render_table, render_page, render_junit):
        for words in (
            "https://10.0.0.1:6443 (context production, user auditor)",
            "4 Nodes. It leaves out c, d.",
            "could not be read on 1 node: b.",
            "No policy was given for 1 node",
            "passes with errors on 1 node",
        ):
            assert words in render(result)


def test_an_accepted_warning_fails_nothing_and_is_listed():
    known = facts(dropin={**POLICY, "evictionMaxPodGracePeriod": 0})
    wanted, cluster = {"evictionHard": POLICY["evictionHard"]}, [{"code": "koordlet_unknown", "message": "Forbidden."}]
    codes = findings.accepted_codes("No-Pod-Grace, koordlet_unknown", "eviction_accept")

    result = report([entry("a", known, wanted, accept=codes)], None, "warning", cluster, accept=codes)

    assert (result["summary"]["passed"], result["findings"], result["nodes"][0]["status"]) == (True, [], "ok")
    assert result["summary"]["accepted"] == {"koordlet_unknown": 0, "no_pod_grace": 1}
    assert "no_pod_grace (1)" in render_table(result)
    assert not report([entry("a", known, wanted)], fail_on="warning")["summary"]["passed"]


@pytest.mark.parametrize(("code", "words"), [("no_pod_grase", "is not one of"), ("drift", "only a warning")])
def test_only_a_known_warning_can_be_accepted(code, words):
    with pytest.raises(EvictionError, match=words):
        findings.accepted_codes([code], "eviction_accept")


def test_every_finding_that_an_audit_can_give_has_a_severity():
    sources = (
        "_report/**/*.py",
        "_kubelet/inspection.py",
        "_kubelet/drift.py",
        "_kubelet/end_trial.py",
        "_koordlet/model/view.py",
    )
    models = (f"_kubelet/model/{name}.py" for name in ("advice", "firing_order", "restart", "start_up", "review"))
    given = {
        call.args[0].value
        for pattern in (*sources, *models)
        for path in UTILS.glob(pattern)
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", "") in ("Finding", "Guard")
        and isinstance(call.args[0], ast.Constant)
    }
    assert "defaults_lost" in given
    assert given - {*findings.ERRORS, *findings.WARNINGS} == set()
