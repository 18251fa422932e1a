"""What a report concludes, and that each of its forms stays correct, short and escaped."""

import base64
import hashlib
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.files import render_files, write_files
from ansible_collections.headroom.eviction.plugins.plugin_utils._report.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.sample_fleet import GI, POLICY, drill, entry, facts, fleet, render_junit, render_page, render_table, report

MEMORY = "memory.available"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def codes(node):
    return [finding["code"] for finding in node["findings"]]


def with_finding(code, name="a", message="Something."):
    return entry(name, {"findings": [{"code": code, "message": message}]}, {})


def test_a_node_that_follows_the_policy_in_other_spellings_is_clean():
    wanted = {"evictionHard": {MEMORY: "1024Mi"}, "evictionSoftGracePeriod": {MEMORY: "1m30s"}}

    node = entry("a", facts(), wanted)

    assert (node["status"], node["drift"]) == ("ok", [])
    assert node["signals"][MEMORY]["headroom"] == 13 * GI
    assert node["signals"]["pid.available"]["headroom"] is None
    assert {"setting": f"evictionHard[{MEMORY}]", "value": "1Gi", "source": "drop-in 50.conf"} in node["values"]
    memory = node["resources"]["memory"]
    assert memory["allocatable"] == 30 * GI - 3645 * 2**20
    assert sum(memory.values()) == 2 * memory["capacity"]


def test_a_wanted_value_that_is_not_running_is_drift():
    node = entry("a", facts(dropin={}), {"evictionHard": {MEMORY: "700Mi", "pid.available": "5%"}})

    assert [(item["wanted"], item["running"]) for item in node["drift"]] == [("700Mi", "100Mi"), ("5%", None)]
    assert not report([node], fail_on="error")["summary"]["passed"]


def test_the_audit_flags_unprotected_memory():
    node = entry("a", facts(["--eviction-hard=nodefs.available<5%,imagefs.available<5%"], dropin={}), {})

    assert (node["status"], codes(node)[0]) == ("error", "no_memory_threshold")
    assert [step["evictor"] for step in node["firing_order"]["memory"]] == ["kernel"]


def test_a_breached_threshold_is_an_error():
    node = entry("a", facts(free=1 / 16), POLICY)

    assert codes(node) == ["already_breached"]
    assert node["signals"][MEMORY]["headroom"] == -GI


def test_a_node_whose_files_do_not_parse_still_shows_them():
    node = entry("a", facts(["--eviction-hard=memory.available<lots"]), POLICY)

    assert [item["running"] for item in node["drift"]] == ["lots"]
    assert "lots" in render_table(report([node]))
    assert "lots" in render_page(report([node]))


def test_the_table_counts_nodes_by_value_and_source():
    rows = [re.split(" {2,}", line) for line in render_table(report(fleet(10))).splitlines()]

    assert ["evictionHard[nodefs.available]", "10%", "9", "default"] in rows
    assert ["evictionHard[nodefs.available]", "5%", "1", "flag --eviction-hard"] in rows


def test_the_firing_order_says_when_who_does_what():
    assert (
        "As memory fills on worker-000, worker-001 and 7 more:\n"
        "  1. With under 3Gi free, the kubelet evicts pods after 1m30s (soft threshold on memory.available).\n"
        "  2. With under 1Gi free, the kubelet evicts pods at once (hard threshold on memory.available).\n"
        "  3. With no memory left, the kernel OOM-kills processes.\n"
    ) in render_table(report(fleet(10)))


def test_memory_left_is_the_lesser_of_the_nodes_and_the_pods():
    known = facts()
    known["headroom"]["allocatableMemory.available"] = {"available": 10 * GI, "capacity": 27 * GI}

    (row,) = (line for line in render_table(report([entry("a", known, {})])).splitlines() if line.startswith("a "))

    assert row.split()[3] == "9Gi"


def test_koordlet_takes_its_place_among_the_evictors():
    koordlet = {
        "mode": "kill",
        "active": ["BEMemoryEvict"],
        "thresholds": {"memoryEvictThresholdPercent": 95},
        "findings": [{"code": "kill_mode_ignores_pdb", "message": "It kills."}],
    }

    node = entry("a", facts(), POLICY, koordlet)

    assert [step["evictor"] for step in node["firing_order"]["memory"]] == ["soft", "koordlet", "hard", "kernel"]
    assert codes(node) == ["kill_mode_ignores_pdb", "koordlet_preempted"]
    assert "kills the containers of BE pods" in Page(render_page(report([node]))).text


@pytest.mark.parametrize(
    ("code", "failing"),
    [("node_unreadable", "unreadable error warning"), ("drift", "error warning"), ("defaults_lost", "warning")],
)
def test_fail_on(code, failing):
    levels = ("never", "unreadable", "error", "warning")

    assert [
        level for level in levels if not report([with_finding(code)], fail_on=level)["summary"]["passed"]
    ] == failing.split()


def test_only_drills_decide_a_drill_report_and_one_must_have_run():
    skipped = {"kind": "api", "node": "b", "skipped": True, "msg": "Left out."}

    assert report([with_finding("drift")], [drill(), skipped], "warning")["summary"]["passed"]
    assert not report([], [skipped])["summary"]["passed"]
    assert not report([], [drill(), {"failed": True, "msg": "Unknown option."}])["summary"]["passed"]


def test_a_node_is_not_ok_under_its_failed_drill():
    result = report(fleet(2), [drill(), drill("worker-001", passed=False, code="not_evicted", msg="It stayed.")])

    assert [(node["name"], node["status"]) for node in result["nodes"]] == [
        ("worker-001", "error"),
        ("worker-000", "ok"),
    ]
    assert "It stayed." in render_page(result).partition('id="row-worker-001"')[2].partition("worker-000")[0]


def test_junit_of_drills():
    drills = [
        drill(),
        drill("b", passed=False, code="oom_killed", msg="Killed."),
        drill("c", passed=None, seconds=None),
    ]

    suite = ElementTree.fromstring(render_junit(report([], drills))).find("testsuite")

    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["3", "1", "0", "1"]
    assert suite.find("testcase[@classname='b']/failure").attrib == {"type": "oom_killed", "message": "Killed."}


@pytest.mark.parametrize(("fail_on", "failures"), [("never", "1"), ("warning", "3")])
def test_junit_of_an_audit(fail_on, failures):
    nodes = [with_finding(code, code) for code in ("node_unreadable", "drift", "defaults_lost")]
    cluster = [{"code": "koordlet_unknown", "message": "Forbidden."}]

    suite = ElementTree.fromstring(render_junit(report(nodes, None, fail_on, cluster))).find("testsuite")

    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", failures, "1"]


def test_500_nodes_stay_short_with_the_faulty_ones_first():
    result = report(fleet(500), fail_on="error")
    table, page = render_table(result), render_page(result)
    rows = [attributes for _tag, attributes in Page(page).elements if attributes.get("id", "").startswith("row-")]

    assert result["summary"]["findings"] == {"drift": 10, "defaults_lost": 10}
    assert len(json.dumps(result["summary"])) < 4000
    assert len(table.splitlines()) < 90
    assert "worker-457" in table
    assert [row["id"] for row in rows[:2]] == ["row-worker-007", "row-worker-057"]
    assert (len(rows), "<details open" in page) == (500, False)
    assert page.index("<h2>Pools") < page.index("<h2>Findings") < page.index("<h2>Nodes")


def test_bars_are_drawn_to_scale():
    elements = Page(render_page(report([entry("a", facts(free=0.25), {})]))).elements
    first = {}
    for _tag, attributes in elements:
        if "style" in attributes:
            first.setdefault(attributes.get("class"), attributes["style"])

    assert [first["blue"], first["amber mark"], first["red mark"]] == [
        "left:0.0%;width:75.0%",
        "left:90.6%",
        "left:96.9%",
    ]


def test_names_and_messages_stay_text_in_every_form():
    odd = "\"'><img src=x onerror=f()>]]>&{{7*7}}\x1b[2J\x00"
    node = entry(odd, {**facts(), "findings": [{"code": odd, "message": odd}]}, {"kubeReservedCgroup": odd})
    failed = drill(odd, passed=False, kind=odd, code=odd, msg=odd, timeline=[{"seconds": 0, "event": odd}])
    kept = odd.replace("\x1b", "\ufffd").replace("\x00", "\ufffd")

    for result in (report([node]), report([node], [failed])):
        page = Page(render_page(result))
        assert "img" not in dict(page.elements)
        assert not any("onerror" in attributes for _tag, attributes in page.elements)
        assert kept in page.text
        assert ElementTree.fromstring(render_junit(result)).find(".//testcase").get("classname") == kept
        assert kept in render_table(result)
        assert "\x1b" not in render_table(result)


def test_the_page_loads_nothing_and_its_policy_admits_its_script():
    text = render_page(report(fleet(8), [drill()]))
    elements = Page(text).elements
    script = text.partition("<script>")[2].partition("</script>")[0]
    (policy,) = (attributes["content"] for _tag, attributes in elements if "http-equiv" in attributes)

    assert not any("src" in attributes or attributes.get("href", "#")[0] != "#" for _tag, attributes in elements)
    assert base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() in policy


def test_files_are_written_whole_with_a_format_version(tmp_path):
    result = report(fleet(2))

    paths = write_files(render_files(document_of(result)), tmp_path / "new")

    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["audit.html", "audit.json", "audit.xml"]
    assert json.loads((tmp_path / paths["json"]).read_text()) == {**result, "format": 1}


def test_a_directory_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(EvictionError, match=str(tmp_path / "file")) as refusal:
        write_files(render_files(document_of(report(fleet(1)))), tmp_path / "file")
    assert refusal.value.code == "report_not_written"
