"""What the client sends, and what it makes of a server that misbehaves. A scripted server stands in for such ones."""

import base64
import json
import socket

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._prometheus.client import Prometheus
from ansible_collections.headroom.eviction.plugins.plugin_utils._prometheus.model.source import read_source
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.masking import mask
from support.scripted_server import DRIP, DRIP_HEADERS, HANG_UP, SILENCE

TOKEN = "glc_Zm9vYmFyYmF6cXV4"
SERIES = [{"metric": {"node": name}, "value": [1, value]} for name, value in (("a", "2.5"), ("b", "NaN"))]
SUCCESS = {"status": "success", "data": {"resultType": "vector", "result": SERIES}}


@pytest.fixture
def ask(server):
    def run(reply, **options):
        server.script, found = lambda _request: reply, []
        given = {"url": server.url, "ca_cert": server.ca_cert, **options}
        client = Prometheus(read_source(given, "eviction_prometheus"))
        client.each(lambda _item: found.append(client.query("up", 1, "node")), [1])
        return found[0]

    return run


def test_it_sends_the_credentials_and_leaves_out_what_is_no_number(ask, server):
    url = f"{server.url}/prometheus/graph?g0.expr=up"
    assert ask(SUCCESS, url=url, token=f"{TOKEN}\n", headers={"X-Scope-OrgID": "production"}) == {("a",): 2.5}
    (request,) = server.requests
    assert (request.path, request.authorization) == ("/prometheus/api/v1/query", f"Bearer {TOKEN}")
    assert request.headers["X-Scope-OrgID"] == "production"
    assert mask(f"production {TOKEN}") == "production ********"


def test_a_login_in_the_url_is_sent_and_never_shown(ask, server):
    with pytest.raises(EvictionError) as failure:
        ask((500, "no p%40ss-word, no p@ss-word"), url=server.url.replace("//", "//me:p%40ss-word@"))
    assert server.requests[0].authorization == f"Basic {base64.b64encode(b'me:p@ss-word').decode()}"
    assert "ss-word" not in failure.value.message


@pytest.mark.parametrize(
    ("reply", "code", "told"),
    [
        (
            (502, f"<html><h1>Bad Gateway</h1>{'x' * 170} {TOKEN}</html>"),
            "prometheus_error",
            "HTTP 502 and no result of a query: Bad G",
        ),
        ((200, "<html>Sign in</html>"), "prometheus_error", "Sign in"),
        ((302, "", {"Location": "/login?state=1"}), "prometheus_error", "HTTP 302, a redirect to /login. Give"),
        ((200, "[]"), "prometheus_error", "HTTP 200"),
        ({"status": "success", "data": {"result": [1, "2"]}}, "prometheus_error", "HTTP 200"),
        ({**SUCCESS, "warnings": ["store eu-1 is down"]}, "prometheus_error", "only a part of its data: store eu-1"),
        ({**SUCCESS, "isPartial": True}, "prometheus_error", "only a part of its data"),
        ((422, {"status": "error", "error": "too many samples"}), "prometheus_error", "too many samples"),
        (
            (503, {"status": "error", "errorType": "timeout", "error": "timed out"}),
            "prometheus_timeout",
            "shorter period",
        ),
        ((401, f"bad token {TOKEN}"), "prometheus_forbidden", "Give eviction_prometheus a token"),
        (HANG_UP, "prometheus_unreachable", "cannot be reached"),
        *((stall, "prometheus_timeout", "within 1 s") for stall in (SILENCE, DRIP, DRIP_HEADERS)),
    ],
)
def test_a_bad_answer_is_a_clear_failure_without_the_token(ask, server, reply, code, told):
    with pytest.raises(EvictionError) as failure:
        ask(reply, token=TOKEN, timeout=1)
    assert (failure.value.code, told in failure.value.message) == (code, True), failure.value.message
    assert (TOKEN[:8] in failure.value.message, len(server.requests)) == (False, 1)


def test_a_remark_on_the_query_is_no_failure(ask):
    assert ask({**SUCCESS, "warnings": ["PromQL info: metric might not be a counter"]})


def test_a_closed_port_and_a_strange_certificate_are_told_apart(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(EvictionError, match="refused"):
            ask(SUCCESS, url=f"http://127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(EvictionError, match="CERTIFICATE_VERIFY_FAILED"):
        ask(SUCCESS, ca_cert=None)
    assert ask(SUCCESS, ca_cert=None, validate_certs="no")


@pytest.mark.parametrize(
    "given",
    [
        "prometheus:9090",
        f"ftp://me:{TOKEN}@host",
        f"http://me:{TOKEN}@host:port",
        *(f"http://me:123{mark}{TOKEN}@host" for mark in "/?#"),
        f"http://me:a@b/{TOKEN}@host",
        json.dumps({"url": "http://host", "token": TOKEN}),
        [{"token": TOKEN}],
        {"token": TOKEN},
        *(
            {"url": "http://host", **more}
            for more in (
                {"tokn": TOKEN},
                {"token": [TOKEN]},
                {"token": f"{TOKEN}\r\nHost: other"},
                {"token": f"{TOKEN}\N{HORIZONTAL ELLIPSIS}"},
                {"token": TOKEN, "username": "me"},
                {"password": TOKEN},
                {"headers": f"Authorization: {TOKEN}"},
                {"labels": {"a-b": "c"}},
                {"timeout": 0},
            )
        ),
    ],
)
def test_a_wrong_source_is_refused_by_name_without_its_secret(given):
    with pytest.raises(EvictionError, match=r"^eviction_prometheus") as failure:
        read_source(given, "eviction_prometheus")
    assert TOKEN not in failure.value.message
