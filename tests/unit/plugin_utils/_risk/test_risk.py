"""The module eviction_risk_info and playbook risk. A scripted server stands in for the API; Prometheus is real."""

import json
import random
import time
from dataclasses import replace

import pytest
from ansible_collections.headroom.eviction.plugins.action.eviction_risk_info import ActionModule
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.page import render_page
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.terminal import render_terminal
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import ranking
from ansible_collections.headroom.eviction.plugins.plugin_utils._prometheus.client import Prometheus
from ansible_collections.headroom.eviction.plugins.plugin_utils._prometheus.model.period import Span
from ansible_collections.headroom.eviction.plugins.plugin_utils._prometheus.model.source import read_source
from ansible_collections.headroom.eviction.plugins.plugin_utils._risk.model.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._risk.recorded import read_peaks
from support import prometheus
from support.actions import run_action
from support.offline_play import run_playbook
from support.ranked_cluster import RankedCluster, Resident
from support.recorded_nodes import DAY, HOUR
from support.sized_node import GI, MI

WEB = [
    Resident("web-7d9f8c6b5-bcdfg", "a", 300, 100, deployment="web"),
    Resident("web-59c4d8f76-x2k4z", "b", 500, 100, deployment="web"),
]
DB = Resident("db-0", "a", 900, 1000)
THEIRS = Resident("secret-plans", "a", 800, namespace="other", priority=7)
#: The use at which a node's kubelet evicts, less that of its daemons.
ROOM = 7 * 1024 - 400


@pytest.fixture
def risk(server, access):
    def run(residents, state=None, **options):
        server.script = RankedCluster(residents, **(state or {}))
        return run_action(ActionModule, {**access, **options})

    return run


def entry(result, workload, resource="memory"):
    (found,) = (each for each in result[resource] if each["workload"] == workload)
    return found


def test_replicas_roll_up_across_a_rollout_and_other_namespaces_count_but_stay_unnamed(risk, server):
    result = risk([*WEB, DB, THEIRS], namespaces="Shop")
    expected = {
        "level": "over_request",
        "node": "a",
        "place": 1,
        "places": 3,
        "usage": 300 * MI,
        "request": 100 * MI,
        "margin": (ROOM - 2000) * MI,
        "replicas": 2,
        "all_replicas": True,
        "nodes_at_risk": 2,
        "request_to_set": "600Mi",
        "priority_to_set": 8,
    }
    assert entry(result, "Deployment/web").items() >= expected.items()
    assert (
        entry(result, "Pod/db-0").items() >= {"place": 3, "margin": (ROOM - 900) * MI, "request_to_set": None}.items()
    )
    assert result["namespaces"] == {"shop": {"memory": {"over_request": 1, "within_request": 1}, "disk": {}}}
    assert "secret-plans" not in json.dumps(result)
    assert ({request.method for request in server.requests}, result["changed"]) == ({"GET"}, False)


@pytest.mark.parametrize("seed", range(12))
def test_a_nodes_workloads_come_in_the_kubelets_order_and_the_advice_moves_them_back(risk, seed):
    chance = random.Random(seed)
    residents = [
        Resident(
            f"p{number}",
            "a",
            chance.randrange(1, 1700),
            chance.choice([0, 500, 1500]),
            priority=chance.choice([0, 5, 9]),
        )
        for number in range(8)
    ] + [Resident("crashing", used=None, priority=99)]

    def ranked(pods):
        summary = RankedCluster(pods).summary("a")
        return ranking.victims("memory.available", [each.pod() for each in pods], summary)

    listed = risk(residents)["memory"]
    assert [each["pod"] for each in listed] == [each.pod["metadata"]["name"] for each in ranked(residents)]
    assert any(each["request_to_set"] for each in listed)
    for each in listed:
        for name, value in (("request", each["request_to_set"]), ("priority", each["priority_to_set"])):
            if value is not None:
                number = int(value[:-2]) * (1024 if "Gi" in value else 1) if name == "request" else value
                after = ranked(
                    [replace(pod, **{name: number}) if pod.name == each["pod"] else pod for pod in residents]
                )
                own, *behind = after[[pod.pod["metadata"]["name"] for pod in after].index(each["pod"]) :]
                rivals = [pod for pod in behind if pod.exceeds_request == (name == "request" or own.exceeds_request)]
                assert rivals == []


@pytest.mark.parametrize(
    ("filler", "levels"),
    [
        (0, ["over_request", "within_request"]),
        (ROOM - 1700, ["near_threshold", "within_request"]),
        (ROOM - 1100, ["past_threshold", "near_threshold"]),
    ],
)
def test_the_level_follows_the_room_that_is_left(risk, filler, levels):
    result = risk([WEB[0], DB, Resident("critical", used=filler, priority=2_000_000_000)])
    assert [each["level"] for each in result["memory"]] == [*levels, "exempt"]


def test_the_runs_of_a_cron_job_are_one_workload(risk):
    def run_of(job):
        return Resident(
            f"{job}-bcdfg", metadata={"ownerReferences": [{"kind": "Job", "name": job, "controller": True}]}
        )

    result = risk([*map(run_of, ("backup-29453700", "backup-29453760", "migrate-20260101", "shard-99999999"))])
    assert {each["workload"]: each["replicas"] for each in result["memory"]} == {
        "CronJob/backup": 2,
        "Job/migrate-20260101": 1,
        "Job/shard-99999999": 1,
    }


def test_a_pod_that_requests_no_memory_is_at_risk_before_it_is_seen_to_use_any(risk):
    assert risk([Resident("starting", used=0)])["memory"][0]["level"] == "over_request"


def test_the_request_to_set_stays_within_the_limit(risk):
    assert risk([Resident("tight", used=490, request=100, limit=512)])["memory"][0]["request_to_set"] == "512Mi"


def test_disk_lists_the_first_few_until_it_is_short(risk):
    residents = [Resident(f"p{size}", disk=size) for size in range(1, 7)]
    assert [each["pod"] for each in risk(residents)["disk"]] == ["p6", "p5", "p4"]
    full = risk(residents, {"free_disk": 11 * GI})["disk"]
    assert (len(full), full[0]["level"], full[0]["request_to_set"]) == (6, "near_threshold", "8Mi")
    first = risk(residents, {"free_inodes": 40})["disk"][0]
    assert (first["signal"], first["level"], first["request_to_set"]) == ("nodefs.inodesFree", "past_threshold", None)


@pytest.mark.parametrize("kind", ["not_ready", "silent"])
def test_a_replica_on_a_dead_node_is_counted_and_not_judged(risk, kind):
    result = risk([*WEB, replace(DB, metadata={"deletionTimestamp": "2030-01-01T00:00:00Z"})], {kind: ["b"]})
    (web,) = result["memory"]
    assert (web["replicas"], web["replicas_at_risk"], web["all_replicas"]) == (2, 1, False)
    assert ([*result["unread"], *result["not_ready"]], len(result["warnings"])) == (["b"], 1)
    assert risk(WEB, {kind: ["a", "b"]})["failed"]


def test_chosen_nodes_still_count_the_replicas_elsewhere(risk):
    (web,) = risk(WEB, nodes="b")["memory"]
    assert (web["node"], web["replicas"], web["all_replicas"]) == ("b", 2, False)


def test_a_misspelt_namespace_fails_and_an_empty_one_says_so(risk):
    misspelt = risk(WEB, namespaces="shop shpo")
    assert misspelt["code"] == "namespace_not_found"
    assert misspelt["msg"].endswith("has no namespace shpo. Did you mean shop?")
    assert risk(WEB, namespaces="empty")["msg"] == "No pod runs there."
    assert risk(WEB, period="7d")["code"] == "invalid_value"


def test_the_page_and_the_terminal_give_the_advice_and_own_up_to_a_cut(risk):
    document = document_of(risk([*WEB, DB, Resident("<script>", "b", 5)], limit=2))
    page, terminal = render_page(document), render_terminal(document)
    assert all("request 600Mi of memory a pod" in text and "left out" in text for text in (page, terminal))
    assert "Pod/&lt;script&gt;" in page


NOW = int(time.time()) // 300 * 300
TIMES = range(NOW - 5 * DAY, NOW + HOUR, 300)


#: Before all else, and between two steps of a query.
BEGUN = TIMES[0] - 20 * DAY + 10
LONG = (46, 47, 52, 56, 57, 60)


def generated(deployment, template, letters):
    """The API server cuts the start of a generated name to 58 characters."""
    return f"{deployment}-{template}-"[:58] + letters


def history():
    def pod(name, namespace, mebibytes, times):
        labels = f'id="/kubepods/{name}",namespace="{namespace}",pod="{name}",node="gone"'
        return f"container_memory_working_set_bytes{{{labels}}}", [(moment, mebibytes * MI) for moment in times]

    yield 'machine_memory_bytes{node="a"}', [(moment, 8 * GI) for moment in TIMES]
    yield (
        'container_memory_working_set_bytes{id="/",node="a"}',
        [(at, (6.9 if at == TIMES[99] else 2) * GI) for at in TIMES],
    )
    yield pod("web-6f6f6f6f6f-zzzzz", "shop", 2000, TIMES[50:51])
    yield pod("web-6f6f6f6f6f-zzzzz", "other", 5000, TIMES)
    yield pod("web-admin-6f6f6f6f6f-zzzzz", "shop", 4000, TIMES)
    yield pod("db-0", "shop", 1100, TIMES[:10])
    yield 'machine_memory_bytes{node="new"}', [(BEGUN, 8 * GI)]
    yield pod("first", "new", 100, [BEGUN])
    yield 'machine_memory_bytes{node="late",cluster="mended"}', [(moment, 8 * GI) for moment in TIMES]
    root = 'container_memory_working_set_bytes{id="/",node="late",cluster="mended"}'
    yield root, [(moment, GI) for moment in TIMES if moment > NOW - 6 * HOUR]
    name, samples = pod("db-0", "shop", 900, TIMES)
    yield name.replace("node=", 'cluster="mended",node='), samples
    for length in LONG:
        yield pod(generated("a" * length, "6f6f6f6f6f", "zzzzz"), "shop", 1000 + length, TIMES[:10])
    yield 'machine_memory_bytes{node="b"}', [(moment, 8 * GI) for moment in TIMES]
    yield 'machine_memory_bytes{node="far",cluster="staging"}', [(moment, 8 * GI) for moment in TIMES]
    name, samples = pod("db-0", "shop", 7000, TIMES)
    yield name.replace("node=", 'cluster="staging",node='), samples


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    prometheus.load(folder, history())
    with prometheus.running(folder) as running:
        yield running.url


def test_history_has_the_peaks_of_pods_that_are_gone_and_of_the_node(risk, url):
    result = risk([*WEB, DB, Resident("new", "b", 50, 100)], prometheus=url)
    web, db, new = (entry(result, name) for name in ("Deployment/web", "Pod/db-0", "Pod/new"))
    assert (web["level"], web["peak"], web["request_to_set"]) == ("near_threshold", 2000 * MI, "2400Mi")
    assert (db["level"], db["request_to_set"]) == ("near_threshold", "1320Mi")
    assert (new["level"], new["usage"], new["peak"]) == ("within_request", 50 * MI, None)
    page = render_page(document_of(result))
    assert all(told in page for told in ("5 days of history out of 14 days", "50Mi (no history)", "no peak of b"))


def test_no_request_is_advised_for_a_pod_that_goes_first_whatever_it_requests(risk, url):
    (db,) = risk([replace(DB, used=None)], prometheus=url)["memory"]
    assert (db["peak"], db["request_to_set"]) == (1100 * MI, None)


def test_a_long_name_keeps_the_peaks_of_earlier_rollouts(risk, url):
    result = risk([Resident(generated("a" * length, "7d9f8c6b5", "bcdfg")) for length in LONG], prometheus=url)
    assert {each["peak"] for each in result["memory"]} == {(1000 + length) * MI for length in LONG}


def test_series_that_have_only_just_begun_are_a_short_history(url):
    _peaks, coverage = read_peaks(Prometheus(read_source(url, "prometheus")), Span(BEGUN + 60, DAY), ["new"], ["new"])
    assert (coverage["covered"], coverage["missing"]) == (0, 0)


def test_the_history_is_no_longer_than_that_of_the_nodes_peaks(risk, url):
    covered = risk([replace(DB, node="late")], prometheus=url)["history"]["covered"]
    assert covered == pytest.approx(time.time() - NOW + 6 * HOUR, abs=900)


def test_another_clusters_history_is_refused(risk, url):
    result = risk([replace(DB, node="c")], prometheus=url)
    assert (result["code"], "none of this cluster's nodes" in result["msg"]) == ("prometheus_empty", True)


def test_history_without_the_nodes_series_warns_and_without_any_fails(risk, url):
    result = risk([replace(DB, node="b")], prometheus=url)
    assert (result["memory"][0]["level"], "cAdvisorMetricRelabelings" in result["warnings"][0]) == (
        "over_request",
        True,
    )
    hostile = replace(DB, namespace='x"}or(vector(1))#|.*')
    assert risk([hostile], prometheus=url, namespaces=[hostile.namespace])["code"] == "prometheus_empty"


def test_the_playbook_needs_no_inventory_and_shows_no_token(server, url, tmp_path):
    server.script = RankedCluster([*WEB, DB, THEIRS], not_ready=["b"])
    env = {"K8S_AUTH_HOST": server.url, "K8S_AUTH_SSL_CA_CERT": server.ca_cert, "K8S_AUTH_API_KEY": "t0ken-t0ken"}
    (tmp_path / "source.json").write_text(json.dumps({"eviction_prometheus": {"url": url, "token": "s3cret-s3cret"}}))
    options = ("-vvv", "-e", "@source.json", "-e", "risk_namespaces=shop")
    run = run_playbook(tmp_path, "headroom.eviction.risk", None, *options, env=env)
    assert (run.ok, "There is no inventory" in run.output) == (True, True), run.output
    page, data = ((tmp_path / "eviction-reports" / name).read_text() for name in ("risk.html", "risk.json"))
    assert (json.loads(data)["not_ready"], json.loads(data)["memory"][0]["peak"]) == (["b"], 2000 * MI)
    assert all("Deployment/web" in text and "s3cret" not in text for text in (run.output, page, data))
