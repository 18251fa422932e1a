"""An audit against an earlier one: what counts as a change, and which files open."""

import copy
import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.taints import parse_taints
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.earlier import read_earlier
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.audit import TaintPolicy
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.model.report import compared
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.sample_fleet import POLICY, drill, entry, facts, node, render_junit, render_page, render_table, report

ROOT = Path(__file__).resolve().parents[4]
MEMORY = "memory.available"
RAISED = {**POLICY, "evictionHard": {MEMORY: "2Gi"}}


@pytest.fixture
def opened(tmp_path):
    def through_a_file(content):
        (tmp_path / "audit.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_earlier(str(tmp_path), "audit_compare_to", "audit")

    return through_a_file


def audit(names="a", known=None, wanted=POLICY, **more):
    return report([entry(name, known or facts(), wanted, **more) for name in names])


def listed(result):
    return [tuple(each.values()) for each in result["changes"]["differences"]]


def test_a_report_carries_the_collections_version_and_the_wanted_policy():
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    taints = TaintPolicy(parse_taints("pool=batch:NoSchedule"), "present", False)
    result = audit(wanted={"evictionHard": {MEMORY: "1Gi"}}, formulas={"kubeReserved": "gke"}, taints=taints)

    assert result["collection_version"] == version
    assert result["nodes"][0]["policy"] == {
        "kubelet": {"hard": {MEMORY: "1Gi"}, "kube_reserved": "gke"},
        "taints": ["pool=batch:NoSchedule"],
    }
    assert f"headroom.eviction {version}" in render_page(result)
    assert "taints[pool=batch:NoSchedule]" in render_page(result).partition("Wanted policy")[2]
    assert ElementTree.fromstring(render_junit(result)).find(".//*[@name='collection_version']").get("value") == version


def test_use_and_the_figures_in_a_finding_are_no_change(opened):
    earlier, now = audit(known=facts(free=0.05, disk_free=0.9)), audit(known=facts(free=0.06, disk_free=0.5))
    assert earlier["findings"] != now["findings"]

    result = compared(now, opened(earlier))

    assert (listed(result), result["summary"]["changes"]) == ([], 0)
    assert "No change since the audit of 2026-01-01T00:00:00Z." in render_table(result)


def test_a_change_on_many_nodes_is_one_row(opened):
    result = compared(audit("abc", facts(dropin=RAISED), RAISED), opened(audit("abc")))

    rows = [re.split(" {2,}", line) for line in render_table(result).split("\n\n")[-2].splitlines()[1:]]
    assert rows == [
        [f"evictionHard[{MEMORY}]", "1Gi", "2Gi", "a, b and 1 more"],
        [f"policy hard[{MEMORY}]", "1Gi", "2Gi", "a, b and 1 more"],
        ["memory allocatable", "27075Mi", "26051Mi", "a, b and 1 more"],
    ]
    assert result["summary"]["passed"]
    assert "3 changes since" in render_page(result)


def test_nodes_taints_findings_and_sources_that_come_and_go(opened):
    flagged = facts(["--eviction-max-pod-grace-period=60"])
    tainted = node("b", taints=[{"key": "k", "effect": "NoSchedule"}], ready="False")
    now = report([entry("b", flagged, POLICY, state=tainted), entry("c", facts(), POLICY)])

    assert listed(compared(now, opened(audit("ab")))) == [
        ("node", "audited", True, False, ["a"]),
        ("finding", "node_not_ready", None, "error", ["b"]),
        ("source", "evictionMaxPodGracePeriod", "drop-in 50.conf", "flag --eviction-max-pod-grace-period", ["b"]),
        ("condition", "Ready", "True", "False", ["b"]),
        ("taint", "k:NoSchedule", None, "present", ["b"]),
        ("node", "audited", False, True, ["c"]),
    ]


def test_a_node_that_could_not_be_read_has_not_lost_its_settings(opened):
    now = audit(known={"findings": [{"code": "node_unreadable", "message": "No answer."}]})

    assert listed(compared(now, opened(audit()))) == [
        ("node", "read from", "host and api", "api", ["a"]),
        ("finding", "node_unreadable", None, "error", ["a"]),
    ]


def test_another_cluster_is_the_first_change(opened):
    earlier = audit("b")
    earlier["summary"]["cluster"]["server"] = "https://staging"
    assert listed(compared(audit(), opened(earlier)))[0][:3] == ("cluster", "server", "https://staging")


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/samples/*/reports/audit.json")), ids=lambda p: p.parts[-3])
def test_the_report_of_each_release_opens(opened, path):
    earlier = json.loads(path.read_text())["report"]
    name = earlier["nodes"][0]["name"]

    found = listed(compared(audit([name]), opened(earlier)))

    assert ("setting", "evictionHard[nodefs.available]", "0%", "10%", [name]) in found


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_windows_has_saved_opens(opened, encoding):
    saved = json.dumps(audit(), indent=1).replace("\n", "\r\n").encode(encoding)
    assert listed(compared(audit(), opened(saved))) == []


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b"", "report_unreadable", "is not JSON"),
        (json.dumps(audit()).encode()[:500], "report_unreadable", "cut short"),
        (render_page(audit()).encode(), "report_unreadable", "is not JSON"),
        (b"\x1f\x8b\x08\xff", "report_unreadable", "is not JSON"),
        (b"[" * 200_000, "report_unreadable", "is not JSON"),
        ({"kind": "NodeList"}, "report_unreadable", "not a report of this collection"),
        (report([], [drill()]), "report_unreadable", "another kind"),
        ({**audit(), "nodes": [{"name": "a"}]}, "report_unreadable", "damaged: it lacks 'version'"),
        ({**audit(), "nodes": 7}, "report_unreadable", "wrong type"),
        ({**audit(), "format": 2}, "newer_format", "upgrade the collection"),
    ],
    ids=range(10),
)
def test_a_wrong_or_damaged_file_is_named_with_the_cause(opened, tmp_path, content, code, words):
    with pytest.raises(EvictionError, match=words) as refusal:
        opened(content)
    assert refusal.value.code == code
    assert f"audit_compare_to: {tmp_path}/audit.json" in refusal.value.message


def test_a_missing_file_is_an_error_and_a_blank_option_is_not(tmp_path):
    assert read_earlier(" ", "compare_to", "audit") is None
    with pytest.raises(EvictionError, match="No such file"):
        read_earlier(str(tmp_path / "adit.json"), "compare_to", "audit")


def test_whatever_is_damaged_the_file_is_refused_or_shown_as_text(opened):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    rng, now, outcomes = random.Random(1), audit(), set()
    for _ in range(150):
        damaged = copy.deepcopy(now)
        holder, key = rng.choice(list(places(damaged)))
        holder[key] = rng.choice([None, 7, -(10**400), "<img>\x1b", [], [[]], {"a": {}}])
        try:
            result = compared(now, opened(damaged))
        except EvictionError as error:
            outcomes.add(error.code)
        else:
            outcomes.add(bool(listed(result)))
            assert "\x1b" not in render_table(result)
            assert not listed(result) or "<img>" not in render_page(result)
    assert outcomes >= {"report_unreadable", True, False}
