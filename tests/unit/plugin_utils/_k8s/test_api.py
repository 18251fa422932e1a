"""Faults of the API server, played by a stand-in."""

from itertools import islice

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s import paths
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.api import ATTEMPTS, ApiError
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.nodes import pods_on
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.waiting import Deadline, wait_for
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.scripted_server import HANG_UP, Stream


def item(name, version="1"):
    return {"metadata": {"name": name, "uid": name, "resourceVersion": version}}


def page(*items, more=None, version="1"):
    return {"items": list(items), "metadata": {"continue": more, "resourceVersion": version}}


def names(items):
    return "".join(each["metadata"]["name"] for each in items)


def test_lists_are_paged(server, api):
    server.script = [page(item("a"), more="t"), page(more="u"), page(item("b"))]
    assert names(api.items("/api/v1/nodes", {"labelSelector": "a in (b,c)&watch=1"})) == "ab"
    assert [request.query.get("continue") for request in server.requests] == [None, "t", "u"]
    assert server.requests[2].query == {"limit": "500", "labelSelector": "a in (b,c)&watch=1", "continue": "u"}


@pytest.mark.parametrize("offered", [None, "fresh"])
def test_an_expired_list_goes_on_without_repeats(server, api, offered):
    expired = (410, {"metadata": {"continue": offered}})
    server.script = [page(item("a"), item("b"), more="t"), expired, page(item("a"), item("b"), item("c"))]
    assert names(api.items("/api/v1/nodes")) == "abc"
    assert server.requests[2].query.get("continue") == offered


@pytest.mark.parametrize("fault", [(429, {}), (500, {}), (502, "<html>"), (503, {}), (504, {}), HANG_UP])
def test_passing_faults_are_survived(server, api, fault):
    server.script = [fault, fault, item("a")]
    assert api.get("/api/v1/nodes/a") == item("a")


def test_the_back_off_grows_and_ends(server, api, pauses):
    server.script = lambda _: (503, {"message": "etcd is down"})
    with pytest.raises(ApiError, match="Cannot list nodes: etcd is down") as caught:
        api.get("/api/v1/nodes")
    assert (caught.value.code, caught.value.status, len(server.requests)) == ("api_error", 503, ATTEMPTS)
    assert pauses[0] < pauses[2] < pauses[-1] <= 2


def test_retry_after_is_obeyed_within_reason(server, api, pauses):
    server.script = [(429, {}, {"Retry-After": "7"}), (429, {}, {"Retry-After": "3600"})]
    with pytest.raises(ApiError) as caught:
        api.get("/api/v1/nodes")
    assert (caught.value.code, [int(pause) for pause in pauses]) == ("too_many_requests", [7])


@pytest.mark.parametrize("fault", [(500, {}), HANG_UP])
def test_a_create_that_may_have_worked_is_not_repeated(server, api, fault):
    server.script = [fault, item("twin")]
    with pytest.raises(ApiError) as caught:
        api.create("/api/v1/nodes", {"metadata": {"generateName": "a"}})
    assert (len(server.requests), caught.value.uncertain) == (1, True)


def test_a_redirect_does_not_get_the_token(server, api):
    server.script = [(302, "", {"Location": server.url + "/elsewhere"}), {}]
    with pytest.raises(ApiError):
        api.get("/api/v1/nodes")
    assert len(server.requests) == 1


def test_an_answer_that_is_not_json_is_named(server, api):
    server.script = ["<html>Please sign in</html>"]
    with pytest.raises(ApiError, match="Is it a Kubernetes API server"):
        api.get("/api/v1/nodes")


def test_update_starts_over_after_a_conflict_and_skips_a_needless_write(server, api):
    server.script = [item("a", "1"), (409, {}), {**item("a", "2"), "theirs": 1}, item("a", "3"), {**item("a"), "n": 1}]
    api.update("/api/v1/nodes/a", lambda node: node.update(n=1))
    assert server.requests[3].body == {**item("a", "2"), "theirs": 1, "n": 1}
    api.update("/api/v1/nodes/a", lambda node: node.update(n=1))
    assert [request.method for request in server.requests] == ["GET", "PUT", "GET", "PUT", "GET"]


def test_a_watch_resumes_and_relists_when_its_version_has_expired(server, api):
    server.script = [
        page(item("a"), item("b"), version="5"),
        Stream([("MODIFIED", item("a", "6")), ("BOOKMARK", item("", "9"))]),
        Stream([("ERROR", {"code": 410})]),
        page(item("a", "6"), item("c"), version="20"),
        Stream([("DELETED", item("c", "21"))]),
    ]
    events = islice(api.watch("/api/v1/pods", Deadline(60)), 8)
    assert [f"{kind} {names([each] if each else [])}".strip() for kind, each in events] == [
        *("ADDED a", "ADDED b", "SYNCED", "MODIFIED a"),
        *("ADDED c", "DELETED b", "SYNCED", "DELETED c"),
    ]
    assert [request.query.get("resourceVersion") for request in server.requests] == [None, "5", "9", None, "20"]


@pytest.mark.parametrize(
    ("method", "path", "action"),
    [
        ("GET", paths.nodes("n", "proxy/configz"), "get nodes/proxy"),
        ("GET", paths.budgets(), "list poddisruptionbudgets.policy"),
        ("POST", paths.pods("ns", "p", "eviction"), "create pods/eviction in namespace ns"),
        ("DELETE", paths.resource("v1", "namespaces", "ns"), "delete namespaces"),
    ],
)
def test_a_refusal_names_verb_and_resource(server, api, method, path, action):
    server.script = [(403, {"message": 'User "u" cannot do that'})]
    with pytest.raises(ApiError, match=f"Grant the permission to {action}.$") as caught:
        api.request(method, path)
    assert caught.value.code == "forbidden"


@pytest.mark.parametrize("name", ["", "..", "a/proxy", "a%2Fproxy"])
def test_a_name_cannot_leave_its_path(name):
    with pytest.raises(EvictionError, match="cannot be the name"):
        paths.nodes(name)


def test_names_stay_text_in_paths_and_field_selectors(server, api):
    assert paths.nodes("a?b#c d") == "/api/v1/nodes/a%3Fb%23c%20d"
    server.script = [page()]
    pods_on(api, "a,b=c")
    assert server.requests[0].query["fieldSelector"] == r"spec.nodeName=a\,b\=c"


def test_a_missed_deadline_fails_but_only_after_a_look():
    assert wait_for(lambda: "there", Deadline(0), "it") == "there"
    with pytest.raises(EvictionError, match="Gave up after 0 s of waiting for it"):
        wait_for(lambda: None, Deadline(0), "it")
