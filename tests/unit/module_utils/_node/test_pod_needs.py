"""The node's look at host paths, and its try of probes against a server on loopback."""

import socket

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import pod_needs
from support.scripted_server import scripted_server


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [(".", "Directory", None), (".", "", None), (".", "File", "not of the type File"), ("gone", "", "No such file")],
)
def test_a_path_must_exist_and_have_its_type(tmp_path, name, kind, words):
    (problem,) = pod_needs.check([[str(tmp_path / name), kind]], [])["paths"]
    assert words in problem if words else problem is None


@pytest.mark.parametrize(("statuses", "passes"), [([200], True), ([302], True), ([503, 200], True), ([404] * 2, False)])
def test_an_http_probe_is_sent_as_the_kubelet_sends_it(tmp_path, statuses, passes):
    with scripted_server(tmp_path) as server:
        server.script = [(each, "") for each in statuses]
        probe = {"host": "127.0.0.1", "port": server.server_port, "timeout": 10, "scheme": "HTTPS", "path": "/up?x=1"}
        (problem,) = pod_needs.check([], [{**probe, "headers": [["authorization", "secret"]]}])["probes"]
    assert problem == (None if passes else f"port {server.server_port}: HTTP status 404")
    assert {(each.path, each.authorization) for each in server.requests} == {("/up", "secret")}


def test_a_tcp_probe_passes_once_the_port_listens():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        probe = {"host": "127.0.0.1", "port": own.getsockname()[1], "timeout": 10}
        assert "refused" in pod_needs.check([], [probe])["probes"][0]
        own.listen()
        assert pod_needs.check([], [probe])["probes"] == [None]
