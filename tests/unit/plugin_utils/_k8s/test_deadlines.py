"""Servers that never finish. None of these tests would end if a deadline were not kept."""

import socket
import sys
import threading

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s import nodes, waiting
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.parallel import THREADS, attempt_all, read_all
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.task import Task
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.waiting import Deadline, poll, within
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.fleet import kubeconfig
from support.objects import node
from support.scripted_server import DRIP, DRIP_HEADERS, SILENCE

NODE = "/api/v1/nodes/a"


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(waiting, "LAST_LOOK", 0.1)


def limited(options, seconds):
    task = Task(options, False, {}, pytest.fail)
    task.limit(seconds)
    return task


def failure(work):
    with pytest.raises(EvictionError) as caught:
        work()
    return caught.value


@pytest.mark.parametrize("reply", [SILENCE, DRIP, DRIP_HEADERS], ids=["silence", "body", "headers"])
def test_a_tasks_deadline_ends_an_answer_that_does_not(server, access, hurried, reply):
    server.script = lambda _: reply
    error = failure(lambda: limited(access, 0.2).api.get(NODE))
    assert error.code == "api_unreachable"
    assert server.url in error.message


def test_it_ends_a_handshake_that_is_never_answered(hurried):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        task = limited({"host": f"127.0.0.1:{mute.getsockname()[1]}"}, 0.2)
        assert failure(lambda: task.api.get(NODE)).code == "api_unreachable"


def test_it_ends_a_credential_plugin(server, hurried):
    plugin = {"apiVersion": "v", "command": sys.executable, "args": ["-c", "import signal; signal.pause()"]}
    task = limited({"kubeconfig": kubeconfig(server.url, server.certificate, {"exec": plugin})}, 0.2)
    assert "did not finish" in failure(lambda: task.api).message


def test_it_ends_a_list_whose_pages_go_on(server, access, monkeypatch):
    monkeypatch.setattr(waiting, "OVERTIME", 0.1)
    server.script = lambda _: {"items": [], "metadata": {"continue": "more"}}
    error = failure(lambda: list(limited(access, 0.1).api.items("/api/v1/nodes")))
    assert error.code in ("timeout", "api_unreachable")


def test_a_wait_bounds_its_own_requests_and_those_of_its_threads(server, api, hurried):
    server.script = lambda _: SILENCE
    assert failure(lambda: poll(lambda: api.get(NODE), Deadline(0.1))).code == "api_unreachable"
    with within(Deadline(0.1)):
        tally = attempt_all(lambda _: api.get(NODE), range(1000), give_up_after=None)
    assert len(tally.failed) == 1000
    assert len(server.requests) <= 3 * THREADS


def test_a_watch_that_drips_ends_at_its_deadline(server, api):
    server.script = [{"items": [], "metadata": {"resourceVersion": "1"}}, DRIP]
    assert list(api.watch("/api/v1/pods", Deadline(0.5))) == [("SYNCED", {})]


def test_a_server_that_answers_can_be_asked_after_the_deadline_though_a_kubelet_hung(server, access):
    task = limited(access, 0)
    task.state.deadline.note("kubelet", answered=False)
    server.script = [node("a")]
    assert task.api.get(NODE) == node("a")


def test_keys_that_hang_do_not_hold_up_the_others():
    others_read, read = threading.Event(), []

    def work(key):
        if key < 3 * THREADS:
            return others_read.wait()
        read.append(key)
        if len(read) == 200:
            others_read.set()
        return True

    assert len(read_all(work, range(3 * THREADS + 200), Deadline(10)).done) == 3 * THREADS + 200


def test_every_key_is_accounted_for_at_the_deadline():
    never = threading.Event()
    tally = read_all(lambda key: {"good": int, "hung": never.wait}[key](), ["hung", "odd", "good"], Deadline(0.5))
    never.set()
    assert tally.done == {"good": 0}
    assert {key: error.code for key, error in tally.failed.items()} == {"hung": "timeout", "odd": "internal_error"}


def test_a_hung_kubelet_is_not_blamed_on_the_api_server(server, access, hurried):
    server.script = [node("a"), SILENCE]
    task = limited(access, 60)
    task.api.get(NODE)
    task.limit(0.3)
    assert "the kubelet behind" in failure(lambda: nodes.configz(task.api, "a")).message
