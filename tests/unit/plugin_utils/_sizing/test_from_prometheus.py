"""Sizing from history that promtool has loaded into the real Prometheus. A scripted server stands in for the API."""

import re
import time
from urllib.request import urlopen

import pytest
from ansible_collections.headroom.eviction.plugins.action.eviction_sizing_info import ActionModule
from support import prometheus
from support.actions import run_action
from support.recorded_nodes import DAY, HOUR, during, series_of
from support.sized_node import GI, MI, SizedNode, codes, memory_of, sized

NOW = int(time.time()) // 600 * 600 + 600
WEEKS, DENSE = range(NOW - 14 * DAY - HOUR, NOW + HOUR, 300), range(NOW - 3 * HOUR, NOW + HOUR, 30)
NIGHT = NOW - 9 * DAY
GENEROUS = {"systemReserved": {"memory": "2Gi"}}
RAMP = tuple(2 * GI + min(step, 6) * 400 * MI for step in range(61))
#: The minutes for which some nodes have had series.
AGES = (2, 20, 65)
NODES = {
    name: SizedNode(name, cache=50 * MI, config=GENEROUS if name in ("gap", "calm") else {})
    for name in (
        "calm",
        "other",
        "night",
        "leaky",
        "gap",
        "young",
        "blip",
        "lagging",
        "ramp",
        "rising",
        "dropped",
        'we"ird.*',
        "unknown",
        *map("joined-{}".format, AGES),
    )
}


def history():
    def of(name, times, **more):
        return series_of(NODES[name], times, ',cluster="ours"', **more)

    yield from (series for name in ("calm", "other") for series in of(name, WEEKS))
    busy = {"system": during(NIGHT, HOUR, 1200), "millicores": lambda moment: 400 * (0 <= moment - NIGHT < 2 * HOUR)}
    yield from of("night", WEEKS, **busy)
    yield from of("leaky", WEEKS, system=during(NOW - 3 * DAY, 4 * DAY, 3000))
    yield from of(
        "gap", [each for each in WEEKS if not 0 <= each - NIGHT < 8 * HOUR], pods=during(NIGHT, 99 * DAY, 3000)
    )
    yield from of("young", DENSE)
    yield from of("blip", DENSE, system=during(NOW - HOUR - 90, 30, 600), kube=during(NOW - 2 * HOUR, 30, 300))
    yield from of("ramp", DENSE, pods=lambda moment: min(max(moment - NOW + HOUR, 0), 60) * 40 * MI)
    rising = {"pods": lambda moment: (moment - DENSE[0]) * MI // 3, "system": during(NOW - HOUR, 600, 600)}
    yield from of("rising", DENSE, **rising)
    early, late = (dict(of("lagging", DENSE, pods=during(NOW - HOUR + lag, DAY, 2000))) for lag in (0, 30))
    yield from ((name, (early if 'id="/",' in name else late)[name]) for name in early)
    for age in AGES:
        yield from of(f"joined-{age}", range(int(time.time()) - age * 60, NOW + HOUR, 30))
    yield from (each for each in of("dropped", DENSE) if "id=" not in each[0])
    yield from series_of(NODES["young"], DENSE, ',cluster="theirs"', system=lambda _moment: 900 * MI)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """Its limit of samples is so low that a day of three nodes with dense series has to be divided."""
    folder = tmp_path_factory.mktemp("prometheus")
    prometheus.load(folder, history())
    with prometheus.running(folder, {}, "--query.max-samples=1500") as server:
        yield server.url


def answer(request):
    _api, _version, kind, *rest = request.path.strip("/").split("/")
    if kind != "nodes":
        return {"items": []}
    node = NODES[rest[0].replace("%22", '"').replace("%2A", "*")]
    return node.node() if len(rest) == 1 else {"kubeletconfig": node.configz()} if "configz" in rest else node.summary()


@pytest.fixture
def size(server, access, url):
    def run(*nodes, cluster="ours", **options):
        server.script = answer
        source = {"url": url, "labels": {"cluster": cluster} if cluster else {}}
        result = run_action(
            ActionModule, {**access, "nodes": list(nodes), "pool": "p", "prometheus": source, **options}
        )
        return {**result, **result.get("pools", {}).get("p", {})}

    return run


def test_calm_weeks_give_what_a_live_sample_gives_and_may_lower_a_reservation(size):
    pool = size("calm")
    assert (pool["policy"], pool["trusted"]) == (sized(NODES["calm"])["policy"], True)
    assert memory_of(pool)[2] < GI
    assert pool["history"] == {"asked": 14 * DAY, "covered": 14 * DAY, "missing": 0}


@pytest.mark.parametrize("others", [(), ("calm", "other")])
def test_one_nights_peak_on_one_node_sets_the_policy(size, others):
    pool = size("night", *others)
    assert memory_of(pool)[2] == (250 + 50 + 1200) * 1.2 * MI
    assert pool["policy"]["kubelet"]["kube_reserved"]["cpu"] in ("720m", "730m")
    assert "node_outlier" not in [each["code"] for each in pool["findings"] if "memory of the" in each["message"]]


def test_a_shorter_period_leaves_that_night_out(size):
    assert memory_of(size("night", period="2 days"))[2] == (250 + 50) * 1.2 * MI


def test_a_node_that_is_high_for_days_is_an_outlier(size):
    pool = size("leaky", "other", "night", period="4d")
    assert (memory_of(pool)[2], "node_outlier" in codes(pool)) == ((250 + 50) * 1.2 * MI, True)


def test_a_gap_lowers_nothing_and_is_not_taken_for_growth(size):
    pool = size("gap", period="10d")
    assert (pool["trusted"], memory_of(pool)[2], pool["surge"]["measured"]) == (False, 2 * GI, 0)
    assert pool["history"]["missing"] == pytest.approx(8 * HOUR, abs=900)
    assert {"sample_incomplete", "history_has_gaps"} <= set(codes(pool))


def test_a_short_retention_is_told_and_is_no_gap(size):
    pool = size("young")
    assert (pool["history"]["covered"], pool["history"]["missing"]) == (
        pytest.approx(time.time() - DENSE[0], abs=900),
        0,
    )


@pytest.mark.parametrize("age", AGES)
def test_a_node_that_has_just_joined_counts_with_its_whole_use(size, age):
    pool = size("young", f"joined-{age}")
    assert (pool["unread"], len(pool["usage"])) == ({}, 2)
    one, other = pool["usage"]
    assert one["system_memory"] == other["system_memory"] == 300 * MI
    assert age < 5 or one["cpu"] == pytest.approx(other["cpu"], rel=0.1)


def test_a_peak_of_a_single_scrape_counts(size):
    (usage,) = size("blip", period="3h")["usage"]
    assert (usage["kube_memory"], usage["system_memory"]) == (450 * MI, 900 * MI)


def test_growth_is_that_of_a_live_sample(size):
    live = sized(SizedNode("a", pods=RAMP), SizedNode("b", pods=RAMP))
    assert (
        size("ramp", period="2h")["surge"]
        == live["surge"]
        == {"rate": 40 * MI, "basis": "measured", "measured": 40 * MI}
    )


def test_pods_that_grow_all_the_while_hide_no_peak(size):
    assert size("rising", period="3h")["usage"][0]["system_memory"] == 900 * MI


def test_pods_whose_figure_lags_a_scrape_are_not_taken_for_daemons(size):
    assert size("lagging", period="3h")["usage"][0]["system_memory"] == 300 * MI


def test_a_query_over_the_servers_limit_is_divided(size, url):
    def refusals():
        with urlopen(f"{url}/metrics") as page:
            return re.findall(r'(?m)^prometheus_http_requests_total\{code="422".*', page.read().decode())

    before = refusals()
    assert len(size("young", "blip", "ramp", "lagging", "rising", period="4h")["usage"]) == 5
    assert refusals() != before


def test_labels_choose_the_cluster(size):
    assert size("young", cluster="theirs", period="1h")["usage"][0]["system_memory"] == 1200 * MI
    assert size("young", cluster='ours"} or up{a="', period="1h")["code"] == "prometheus_empty"


def test_without_labels_clusters_are_never_mixed(size):
    pool = size("young", "other", cluster=None, period="1h")
    assert {each["system_memory"] for each in pool["usage"]} == {300 * MI}
    unclear = size("young", cluster=None, period="1h")
    assert (unclear["code"], "clusters ours, theirs" in unclear["msg"]) == ("prometheus_error", True)


def test_dropped_cgroups_fail_with_the_setting_to_change(size):
    result = size("dropped", period="1h")
    assert (result["code"], "cAdvisorMetricRelabelings" in result["msg"]) == ("prometheus_empty", True)


def test_a_node_without_series_is_named_and_left_out(size):
    pool = size("young", "unknown", 'we"ird.*', period="1h")
    assert (pool["nodes"], sorted(pool["unread"]), pool["trusted"]) == (["young"], ["unknown", 'we"ird.*'], False)
