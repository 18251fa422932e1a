"""The module eviction_history_info and playbook explain, against a stand-in for the API."""

import json
import re
import threading
import time

import pytest
from ansible_collections.headroom.eviction.plugins.action.eviction_history_info import ActionModule
from ansible_collections.headroom.eviction.plugins.plugin_utils._history import named_reader
from support import stopped_pods
from support.actions import action_of
from support.history_api import HistoryApi
from support.offline_play import run_playbook
from support.stopped_pods import event, failed, killing, low, node, of_node, of_owner, pod, replica, stopped

EVICTED, ROLLED = "web-7f8b9c5d44-bbbbb", "web-6d4cf56db6-ccccc"


@pytest.fixture
def cluster(server, monkeypatch):
    monkeypatch.setattr(stopped_pods, "NOW", int(time.time()))
    server.script = HistoryApi(
        *map(node, "ab"),
        failed("hog", low("900Mi")),
        failed("{{ 7 * 7 }}", low()),
        pod("java", "b", "1Gi", containerStatuses=stopped()),
        replica("web-7f8b9c5d44-ddddd", node="b"),
        event(EVICTED, "Evicted", low("20Mi")),
        killing(ROLLED, 900),
        of_owner("ReplicaSet/web-6d4cf56db6", "SuccessfulDelete", f"Deleted pod: {ROLLED}", 900),
        event("lost", "Started", ago=900, node="gone"),
        of_node("RemovingNode", name="gone", by="node-controller"),
    )
    return server.script


@pytest.fixture
def run(access, cluster):
    return lambda **options: action_of(ActionModule, {**access, **options}).run(task_vars={"inventory_hostname": "a"})


def causes(result):
    return {each["pod"]: each["cause"] for each in (*result["evictions"], *result["ordinary"])}


def test_it_only_reads_and_counts_what_the_limit_leaves_out(run, server, cluster):
    result = run(limit=1)
    assert (result["summary"]["total"], len(result["evictions"]), result["truncated"]["evictions"]) == (5, 1, 4)
    assert result["summary"]["columns"] == {"explained": 5, "unexplained": 0, "ordinary": 1}
    assert "set limit: 0" in result["msg"]
    assert ({request.method for request in server.requests}, cluster.event_passes) == ({"GET"}, 1)


def test_nodes_that_have_gone_count_unless_others_were_named(run, cluster):
    cluster.lists["nodes"][0]["metadata"]["labels"] = {"pool": "web"}
    assert {each["node"] for each in run(nodes="a")["evictions"]} == {"a"}
    assert {each["node"] for each in run(label_selectors="pool=web")["evictions"]} == {"a", "gone"}


def test_an_account_for_one_namespace_gets_its_history_and_hears_what_is_missing(run, cluster):
    cluster.forbidden += ["/v1/pods", "/v1/events", "/default/events", "/nodes", "/nodes/a", "/nodes/b", "/shop"]
    result = run(namespaces="shop")
    assert causes(result)["java"] == causes(result)["lost"] == "unknown"
    assert [each.split()[:3] for each in result["warnings"]] == [
        ["Without", "the", "nodes'"],
        ["Without", "the", "Nodes,"],
    ]
    assert run(pods="shop/hog")["answers"][0]["cause"] == "node_pressure"
    assert run(pods="shop/web")["answers"][0]["cause"] == "node_pressure"


def test_such_an_account_finds_a_bare_name_in_the_namespace_of_its_context(run, server, cluster):
    cluster.forbidden += ["/v1/pods", "/v1/events"]
    assert "name the namespace too" in run(pods="hog")["msg"]
    kubeconfig = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "shop"}}],
        "clusters": [{"name": "c", "cluster": {"server": server.url}}],
    }
    assert run(pods="hog", kubeconfig=kubeconfig)["answers"][0]["cause"] == "node_pressure"
    assert run(kubeconfig=kubeconfig)["code"] == "forbidden"


@pytest.mark.parametrize("name", [ROLLED, "java"])
def test_a_second_pass_that_can_be_foreseen_runs_beside_the_first(run, server, cluster, monkeypatch, name):
    cluster.objects["/apis/apps/v1/replicasets"] = {"items": [{"metadata": {"namespace": "shop", "name": ROLLED[:-6]}}]}
    expected, both = run(pods=name)["answers"], threading.Barrier(2, timeout=5)

    def script(request):
        if request.query.get("fieldSelector", "").startswith(("involvedObject.kind=Pod", "involvedObject.kind!=Pod")):
            both.wait()
        return cluster(request)

    server.script = script
    monkeypatch.setattr(named_reader, "FEW_EVENTS", 1)
    assert run(pods=name)["answers"] == expected


def test_a_workloads_own_owner_is_looked_up(run, cluster):
    owner = {"kind": "Kafka", "name": "queue", "controller": True}
    path = "/apis/apps/v1/namespaces/shop/deployments/web"
    cluster.objects[path] = {"metadata": {"name": "web", "ownerReferences": [owner]}}
    assert "Make any change in Kafka shop/queue" in run(pods=EVICTED)["answers"][0]["advice"]


def enlarge(cluster, monkeypatch):
    monkeypatch.setattr(named_reader, "FEW_EVENTS", 50)
    cluster.lists["pods"] += [pod(f"other-{number}", "c") for number in range(100)]
    cluster.lists["events"] += [event(f"other-{number}", "Started", node="c") for number in range(100)]
    cluster.sent = cluster.event_passes = 0


@pytest.mark.parametrize(
    ("name", "passes"),
    [(EVICTED, 1), ("hog", 1), ("web-7f8b9c5d44-ddddd", 1), (ROLLED, 2), ("lost", 2), ("java", 2), ("nothing", 2)],
)
def test_in_a_large_cluster_one_pod_gets_the_same_answer_from_a_few_objects(run, cluster, monkeypatch, name, passes):
    whole, (expected,) = causes(run()), run(pods=name)["answers"]
    assert expected["cause"] == whole.get(name)
    enlarge(cluster, monkeypatch)
    assert timeless(run(pods=name)["answers"]) == timeless([expected])
    assert (cluster.event_passes, cluster.sent < 15) == (passes, True)


def timeless(answers):
    return re.sub(r"since \S+Z", "", json.dumps(answers))


@pytest.mark.parametrize("name", ["web", "deploy/web", "shop/web", "web-*", EVICTED[:-2], "db", f"web,{EVICTED}"])
def test_and_so_does_a_workload_without_a_list_of_all_pods(run, server, cluster, monkeypatch, name):
    cluster.lists["events"] += [killing("db-0"), event("db-0", "Unhealthy", "Readiness probe failed", 110)]
    expected = run(pods=name)["answers"]
    assert expected[0]["cause"]
    enlarge(cluster, monkeypatch)
    server.requests.clear()
    assert run(pods=name)["answers"] == expected
    narrowing = {"fieldSelector", "labelSelector", "includeObject"}
    assert all(narrowing & each.query.keys() for each in server.requests if each.path.endswith("/pods"))


@pytest.mark.parametrize(
    ("name", "signs", "cause"),
    [
        ("p-bbbbb", lambda: [event("p-bbbbb", "Evicted", by="karpenter"), killing("p-bbbbb")], "node_removed"),
        (
            "p",
            lambda: [pod("p", containerStatuses=stopped(100, "Error", code=2)), of_node("Rebooted", ago=50)],
            "shutdown",
        ),
        (
            "web-6d4cf56db6-fffff",
            lambda: [
                killing("web-6d4cf56db6-fffff", 800),
                replica("web-7f8b9c5d44-ggggg", created=810),
                of_owner("ReplicaSet/web-6d4cf56db6", "SuccessfulCreate", f"Created pod: {ROLLED}", 990, count=25),
            ],
            "rollout",
        ),
    ],
)
def test_in_a_large_cluster_a_pods_own_events_are_not_the_last_word(run, cluster, monkeypatch, name, signs, cause):
    for each in (*signs(), of_node("SpotInterrupted", ago=105, by="karpenter")):
        cluster.lists["events" if "involvedObject" in each else "pods"].append(each)
    enlarge(cluster, monkeypatch)
    assert run(pods=name)["answers"][0]["cause"] == cause


def test_in_a_large_cluster_a_mistyped_name_gets_a_suggestion(run, cluster, monkeypatch):
    enlarge(cluster, monkeypatch)
    assert "Did you mean web?" in run(pods="webb")["msg"]


def test_a_misspelt_namespace_does_not_pass_for_a_quiet_one(run):
    assert "has no namespace shpo" in run(namespaces="shpo")["warnings"][0]


@pytest.mark.parametrize(
    ("options", "code"),
    [({"nodes": "z"}, "node_not_found"), ({"nodes": []}, "invalid_option"), ({"namespaces": "a/b"}, "invalid_name")],
)
def test_a_choice_that_cannot_be_meant_fails(run, options, code):
    assert run(**options)["code"] == code


def test_events_that_may_not_be_read_fail_the_task(run, cluster):
    cluster.forbidden.append("events")
    assert run()["failed"]


def test_the_playbook_covers_gone_nodes_and_then_fails_for_a_host_without_a_node(tmp_path, access, cluster):
    variables = {"explain_read_hosts": False, "explain_report_dir": "out", "eviction_cluster": access}
    inventory = {"all": {"hosts": {"a": None, "typo": None}, "vars": variables}}
    done = run_playbook(tmp_path, "headroom.eviction.explain", inventory)
    assert not done.ok
    assert "The cluster has no node named typo" in done.output
    report = json.loads((tmp_path / "out/explain.json").read_text())
    assert (report["format"], set(causes(report))) == (1, {"hog", "{{ 7 * 7 }}", EVICTED, ROLLED, "lost"})
    assert "shop/{{ 7 * 7 }}" in done.output


def test_a_pod_that_the_api_explains_costs_no_login_so_a_dead_host_does_not_matter(tmp_path, access, cluster):
    dead = {"ansible_connection": "ssh", "ansible_ssh_executable": "/bin/false", "eviction_cluster": access}
    inventory = {"all": {"hosts": {"a": None, "b": None}, "vars": dead}}
    done = run_playbook(tmp_path, "headroom.eviction.explain", inventory, "-e", f"explain_pod={EVICTED}")
    assert done.ok, done.output
    assert "It gave way to shop/hog." in done.output
