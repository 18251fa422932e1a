"""Reading the pods of few nodes and of many. A scripted server stands in for the API."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.pod_lister import PodLister
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.selection import FEW
from support.objects import pod

NODES = [f"n{number}" for number in range(FEW + 5)]
PODS = [
    *(pod(f"on-{name}", memory="10", nodeName=name) for name in NODES),
    pod("done", memory="99", nodeName="n0", status={"phase": "Succeeded"}),
]


@pytest.fixture
def lister(server, api):
    def script(request):
        wanted = request.query.get("fieldSelector", "").removeprefix("spec.nodeName=")
        return {"items": [each for each in PODS if wanted in ("", each["spec"]["nodeName"])]}

    server.script = script
    return PodLister(api)


def test_many_nodes_cost_one_list_which_also_gives_their_requests(lister, server):
    assert [each.node for each in lister.summaries(NODES[1:])] == NODES[1:]
    assert (lister.requested("n0"), len(server.requests)) == ({"memory": 10, "pods": 1}, 1)


def test_single_lookups_give_way_to_one_list(lister, server):
    assert [lister.requested(name) for name in NODES] == [{"memory": 10, "pods": 1}] * len(NODES)
    assert ["fieldSelector" in request.query for request in server.requests] == [True] * FEW + [False]
