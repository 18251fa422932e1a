"""What a gateway, a sign-in page or another service says is never taken for the API server's word."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s import nodes, paths
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.api import ApiError
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.selection import list_nodes
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.waiting import Deadline

FOREIGN = [
    (404, "<html><h1>404 Not Found</h1>nginx</html>"),
    (404, "404 page not found"),
    (404, '{"message": "no Route matched"}'),
    (409, "busy"),
    (302, ""),
    '{"status": "ok"}',
    '{"items": ["apples"], "metadata": 1}',
    "[]",
    "",
]
CALLS = {
    "get": lambda api: nodes.get_node(api, "a"),
    "list": list_nodes,
    "version": lambda api: api.get("/version"),
    "delete": lambda api: api.delete(paths.nodes("a")),
}


@pytest.mark.parametrize("reply", FOREIGN)
def test_a_foreign_answer_is_named_as_such(server, api, reply):
    server.script = lambda _: reply
    for call in CALLS.values():
        with pytest.raises(ApiError, match="Is it a Kubernetes API server") as caught:
            call(api)
        assert (caught.value.code, caught.value.status) == ("api_error", 0)


@pytest.mark.parametrize("reply", [(404, '{"kind": "Status"}'), (404, "404 page not found", {"Audit-Id": "1"})])
def test_the_api_servers_own_404_is_believed(server, api, reply):
    server.script = [reply]
    assert api.find(paths.nodes("a")) is None


@pytest.mark.parametrize("answer", [{}, {"kubeletconfig": {}, "node": None}, {"kubeletconfig": "x", "node": [1]}])
@pytest.mark.parametrize("read", [nodes.configz, nodes.stats_summary])
def test_an_empty_answer_is_not_a_kubelets(server, api, read, answer):
    server.script = [answer]
    with pytest.raises(ApiError, match=r"of node a has no \w+ section"):
        read(api, "a")


def test_a_page_is_neither_a_watch_nor_metrics(server, api):
    page = (200, "<html>Sign in</html>\n", {"Content-Type": "text/html"})
    server.script = [{"items": [], "metadata": {"resourceVersion": "1"}}, page, page]
    with pytest.raises(ApiError, match="Sign in"):
        list(api.watch(paths.pods(), Deadline(60)))
    with pytest.raises(ApiError, match="Sign in"):
        api.text(paths.nodes("a", "proxy/metrics"))
