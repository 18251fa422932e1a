"""A write whose answer never arrives is read back."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s import paths
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.api import DRY_RUN, ApiError
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from support.scripted_server import HANG_UP

NODE = paths.nodes("a")
CORDON = {"metadata": {"resourceVersion": "1"}, "spec": {"unschedulable": True}}
EVICTION = {"metadata": {"name": "a"}, "deleteOptions": {"preconditions": {"uid": "u"}}}


def stored(version="1", spec=None, **metadata):
    return {"metadata": {"name": "a", "uid": "u", "resourceVersion": version, **metadata}, "spec": spec or {}}


@pytest.fixture
def task(access):
    return Task(access, False, {}, pytest.fail)


def methods(server):
    return " ".join(request.method for request in server.requests)


@pytest.mark.parametrize("loss", [HANG_UP, (504, {}), (503, "upstream reset"), "<html>Done</html>"])
def test_a_write_that_took_effect_is_a_change(server, task, loss):
    server.script = [loss, stored("2", CORDON["spec"])]
    assert task.api.patch(NODE, CORDON)["spec"] == CORDON["spec"]
    assert (methods(server), task.changed) == ("PATCH GET", True)


def test_a_write_that_did_not_is_sent_again(server, task):
    server.script = [HANG_UP, stored(), stored("2", CORDON["spec"])]
    task.api.patch(NODE, CORDON)
    assert methods(server) == "PATCH GET PATCH"


def test_a_write_that_lands_late_is_not_taken_for_a_rivals(server, task):
    server.script = [HANG_UP, stored(), (409, {}), stored("2", CORDON["spec"])]
    task.api.patch(NODE, CORDON)
    assert task.changed


def test_a_write_that_never_takes_effect_is_no_change(server, task):
    server.script = lambda request: stored() if request.method == "GET" else HANG_UP
    with pytest.raises(ApiError):
        task.api.patch(NODE, CORDON)
    assert (task.changed, task.state.uncertain) == (False, set())


def test_a_write_that_cannot_be_read_back_says_so(server, task):
    server.script = lambda _: HANG_UP
    with pytest.raises(ApiError, match="may have been made") as caught:
        task.api.patch(NODE, CORDON)
    assert (caught.value.uncertain, task.state.uncertain) == (True, {NODE})


def test_a_removal_is_recognised_although_the_server_omits_what_is_empty(server, task):
    server.script = [HANG_UP, stored("2")]
    task.api.patch(NODE, {"metadata": {"annotations": {"ours": None}}, "spec": {"unschedulable": False, "taints": []}})
    assert methods(server) == "PATCH GET"


@pytest.mark.parametrize(("left", "sent"), [({}, "GET PUT GET"), ({"ours": "1"}, "GET PUT GET PUT")])
def test_an_edit_is_recognised_among_other_writers_changes(server, task, left, sent):
    before = stored(annotations={"ours": "1"}, labels={"theirs": "1"})
    server.script = [before, HANG_UP, stored("3", annotations=left, labels={"theirs": "2"}), stored("4")]
    task.api.update(NODE, lambda node: node["metadata"]["annotations"].clear())
    assert methods(server) == sent


@pytest.mark.parametrize("after", [(404, {}), stored(deletionTimestamp="now"), stored(uid="replacement")])
def test_an_eviction_shows_in_its_pod(server, task, after):
    server.script = [HANG_UP, after]
    task.api.create(paths.pods("ns", "a", "eviction"), EVICTION)
    assert (server.requests[1].path, task.changed) == (paths.pods("ns", "a"), True)


def test_a_creation_and_a_deletion_show_in_their_object(server, task):
    server.script = [HANG_UP, stored(), HANG_UP, (404, {})]
    assert task.api.create(paths.nodes(), {"metadata": {"name": "a"}}) == stored()
    assert task.api.delete(NODE) is not None


def test_dry_runs_questions_and_leases_are_no_change(server, task):
    server.script = [HANG_UP, *[stored()] * 3]
    task.api.request("POST", paths.pods("ns", "a", "eviction"), EVICTION, query=DRY_RUN)
    task.api.create(paths.resource("authorization.k8s.io/v1", "subjectaccessreviews"), {})
    task.api.replace(paths.resource("coordination.k8s.io/v1", "leases", "a", namespace="ns"), stored())
    assert (server.requests[0].query, methods(server), task.changed) == (DRY_RUN, "POST POST POST PUT", False)
