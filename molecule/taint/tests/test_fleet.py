"""Many nodes and many writers, on a real API server of their own."""

import pytest
from support.fleet import fleet
from support.workloads import reset, taints_of


@pytest.fixture(scope="module", params=[100, pytest.param(1000, marks=pytest.mark.soak)])
def size(request):
    return request.param


@pytest.fixture(scope="module")
def cluster(lab, size, tmp_path_factory):
    reset(lab, lab.workers[0])
    with fleet(lab, tmp_path_factory.mktemp("fleet")) as server:
        server.add_nodes(range(size))
        yield server


def test_four_runs_at_once_keep_every_taint(play, cluster, size):
    theirs = {"key": "theirs", "effect": "NoExecute", "timeAdded": "2020-02-02T02:02:02Z"}
    node = cluster.call("GET", "/api/v1/nodes/node-0050")
    cluster.call("PUT", "/api/v1/nodes/node-0050", {**node, "spec": {"taints": [theirs]}})

    wanted = [f"run-{number}=yes:NoSchedule" for number in range(4)]
    shared = {"kubeconfig": cluster.kubeconfig, "label_selectors": "fleet=yes"}
    runs = [play.start_module("node_taint", {**shared, "taints": taint}) for taint in wanted]
    assert [len(run.results[-1]["changed_nodes"]) for run in runs] == [size] * 4

    nodes = cluster.nodes()
    assert sum(taint in wanted for node in nodes for taint in taints_of(node)) == 4 * size
    assert theirs in nodes[50]["spec"]["taints"]
    assert all(node["metadata"]["annotations"]["headroom.eviction/taints"].count("run-") == 4 for node in nodes)


def test_the_role_gives_each_host_its_own_taints_in_one_call(play, cluster, tmp_path):
    inventory = tmp_path / "hosts"
    inventory.write_text(
        "node-0001 taints_list=gpu=a:NoSchedule\n"
        "alias taints_list=gpu=b:NoSchedule taints_node_name=node-0002\n"
        "node-0003\n"
    )
    plays = [{"hosts": "all", "gather_facts": False, "roles": ["headroom.eviction.taints"]}]
    run = play.playbook(plays, options=["-i", str(inventory)], env={"KUBECONFIG": cluster.kubeconfig})
    assert [each["changed_nodes"] for each in run.results if "changed_nodes" in each] == [["node-0001", "node-0002"]]
    found = [[taint for taint in taints_of(node) if "gpu" in taint] for node in cluster.nodes()[1:4]]
    assert found == [["gpu=a:NoSchedule"], ["gpu=b:NoSchedule"], []]

    inventory.write_text("node-0001\nnode-0002\n")
    play.playbook(plays, {"taints_state": "absent"}, ["-i", str(inventory)], {"KUBECONFIG": cluster.kubeconfig})
    assert [taints_of(node) for node in cluster.nodes()[1:3]] == [[], []]


def test_max_evictions_counts_over_all_nodes_before_any_is_written(play, cluster):
    cluster.add_pods(range(30), nodes=30)
    request = {"label_selectors": {"fleet": "yes"}, "taints": "maintenance:NoExecute", "allow": "pdb"}
    result = play.module("node_taint", {**request, "kubeconfig": cluster.kubeconfig, "max_evictions": 29})
    assert (result["code"], result["forecast"]["summary"]["disrupted"]) == ("max_evictions", 30)
    assert not any("maintenance=:NoExecute" in taints_of(node) for node in cluster.nodes())
