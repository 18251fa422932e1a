"""Each source of credentials, presented to a stand-in server. The scenario `access` compares them with kubectl."""

import base64
import json
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s import connection
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.connection import connect
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.fleet import kubeconfig, self_signed
from support.scripted_server import scripted_server

PLUGIN = """
import json, pathlib, sys
calls = pathlib.Path(sys.argv[1])
calls.write_text(calls.read_text() + "x")
status = {"token": calls.read_text()}
print(json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}))
"""


def presented(server, options, environ=None):
    server.script.append({})
    connect(options, environ or {}, pytest.fail).get("/version")
    return server.requests[-1]


def failure(options, environ=None):
    with pytest.raises(EvictionError) as caught:
        connect(options, environ or {}, pytest.fail).get("/version")
    return caught.value


def config_for(server, **user):
    return kubeconfig(server.url, server.certificate, user)


def with_certificate(server):
    encoded = [base64.b64encode(text.encode()).decode() for text in (server.certificate, server.key)]
    return config_for(server, **dict(zip(("client-certificate-data", "client-key-data"), encoded)))


def plugin(*arguments):
    return {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", *arguments]}


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_the_awx_credential_works_as_it_is(server):
    environ = {
        "K8S_AUTH_HOST": server.url + "/",
        "K8S_AUTH_API_KEY": "token\n",
        "K8S_AUTH_VERIFY_SSL": "True",
        "K8S_AUTH_SSL_CA_CERT": server.ca_cert,
        "KUBECONFIG": "/no/such/file",
    }
    assert presented(server, {"host": None, "kubeconfig": ""}, environ).authorization == "Bearer token"


def test_an_unverified_server_is_warned_about(server):
    warnings, server.script = [], [{}]
    connect({}, {"K8S_AUTH_HOST": server.url, "K8S_AUTH_VERIFY_SSL": "False"}, warnings.append).get("/version")
    assert "is not verified" in warnings[0]


def test_a_server_signed_by_someone_else_never_sees_the_token(server, access, tmp_path, pauses):
    (tmp_path / "other.crt").write_text(self_signed("127.0.0.1")[0])
    error = failure({**access, "ca_cert": str(tmp_path / "other.crt")})
    assert (error.code, server.requests, pauses) == ("api_unreachable", [], [])
    assert "certificate verify failed" in error.message


@pytest.mark.parametrize("encode", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_kubeconfigs_are_found_as_kubectl_finds_them(server, tmp_path, encode):
    (tmp_path / ".kube").mkdir()
    for name, token in ((".kube/config", "home"), ("named", "named")):
        (tmp_path / name).write_bytes(encode(json.dumps(config_for(server, token=token), indent=1).encode()))
    home = {"HOME": str(tmp_path)}
    assert presented(server, {}, home).authorization == "Bearer home"
    assert presented(server, {}, {**home, "KUBECONFIG": f"/missing:{tmp_path}/named"}).authorization == "Bearer named"


def test_a_tasks_kubeconfig_does_not_mix_with_the_jobs_credential(server, closed_port):
    environ = {"K8S_AUTH_HOST": closed_port, "K8S_AUTH_API_KEY": "other cluster"}
    assert presented(server, {"kubeconfig": config_for(server, token="own")}, environ).authorization == "Bearer own"


def test_an_embedded_key_is_used_and_left_in_no_file(server, tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    for _run in range(2):
        assert presented(server, {"kubeconfig": with_certificate(server)}).certificate
    assert list((tmp_path / "temp").iterdir()) == []


def test_a_token_replaces_the_kubeconfigs_certificate(server):
    request = presented(server, {"kubeconfig": with_certificate(server), "api_key": "limited"})
    assert (request.authorization, request.certificate) == ("Bearer limited", None)


def test_an_exec_plugin_runs_again_once_when_its_token_is_refused(server, tmp_path):
    (tmp_path / "calls").touch()
    options = {"kubeconfig": config_for(server, exec=plugin(PLUGIN, str(tmp_path / "calls")))}
    server.script = [(401, {})]
    presented(server, options)
    assert [request.authorization for request in server.requests] == ["Bearer x", "Bearer xx"]
    server.script = [(401, {})] * 2
    assert failure(options).code == "unauthorized"


def test_a_failing_exec_plugin_is_reported_instead_of_going_on_anonymously(server):
    error = failure({"kubeconfig": config_for(server, exec=plugin("raise SystemExit('please log in')"))})
    assert (error.code, server.requests) == ("credential_plugin_failed", [])
    assert "please log in" in error.message


def test_a_pods_service_account_is_used_and_reread_after_rotation(server, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SERVICE_ACCOUNT", str(tmp_path))
    (tmp_path / "token").write_text("old")
    api = connect(
        {}, {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(server.server_port)}, pytest.fail
    )
    (tmp_path / "token").write_text("new")
    server.script = lambda request: {"ok": 1} if request.authorization.endswith(" new") else (401, {})
    assert api.get("/version") == {"ok": 1}


def test_an_unreachable_server_is_named(closed_port):
    error = failure({"host": closed_port})
    assert error.code == "api_unreachable"
    assert f"https://{closed_port}" in error.message


def test_a_proxy_is_used_unless_excepted(server, access, closed_port):
    proxied = {**access, "proxy": f"http://user:hunter2@{closed_port}"}
    assert "hunter2" not in failure(proxied).message
    assert server.requests == []
    assert presented(server, {**proxied, "no_proxy": ".example.com, 127.0.0.0/8"})
    assert presented(server, access, {"HTTPS_PROXY": closed_port})


@pytest.mark.parametrize(
    ("options", "environ", "code"),
    [
        ({}, {"K8S_AUTH_HOST": "", "HOME": "/no/such/home"}, "no_cluster_access"),
        ({"api_key": "hunter2"}, {}, "invalid_credentials"),
        ({}, {"KUBECONFIG": "/no/such/file"}, "invalid_kubeconfig"),
        ({"kubeconfig": "users:\n- token: hunter2"}, {}, "invalid_kubeconfig"),
        ({}, {"KUBECONFIG": "hunter2/" * 200}, "invalid_kubeconfig"),
        ({"kubeconfig": {"users": [{"token": "hunter2"}]}}, {}, "invalid_kubeconfig"),
        ({"host": "https://me:hunter2@127.0.0.1"}, {}, "invalid_credentials"),
        ({"host": "127.0.0.1", "api_key": "hunter2\nmore"}, {}, "invalid_credentials"),
        ({"host": "127.0.0.1", "ca_cert": "/no/such/file"}, {}, "invalid_credentials"),
        ({"host": "127.0.0.1"}, {"K8S_AUTH_VERIFY_SSL": "maybe"}, "invalid_credentials"),
    ],
)
def test_bad_settings_fail_before_any_request_and_show_no_secret(options, environ, code):
    with pytest.raises(EvictionError) as caught:
        connect(options, environ, pytest.fail)
    assert caught.value.code == code
    assert "hunter2" not in caught.value.message


@pytest.mark.parametrize("text", ["", "users: [{token: hunter2", "- hunter2", "clusters: [{token: hunter2}]"])
def test_a_broken_kubeconfig_is_named_but_not_quoted(tmp_path, text):
    (tmp_path / "config").write_text(text)
    error = failure({"kubeconfig": str(tmp_path / "config")})
    assert error.code == "invalid_kubeconfig"
    assert str(tmp_path) in error.message
    assert "hunter2" not in error.message


def test_an_unknown_context_is_named(server):
    assert "prod" in failure({"kubeconfig": config_for(server, token="t"), "context": "prod"}).message


def test_the_first_kubeconfig_decides_also_when_it_changes_during_the_task(server, tmp_path, closed_port):
    elsewhere = json.dumps(kubeconfig(f"https://{closed_port}", server.certificate, {"token": "b"}))
    for name, text in {"empty": "", "a": json.dumps(config_for(server, token="a")), "b": elsewhere}.items():
        (tmp_path / name).write_text(text)
    api = connect({}, {"KUBECONFIG": f"{tmp_path}/empty:{tmp_path}/a:{tmp_path}/b"}, pytest.fail)
    (tmp_path / "a").write_text(elsewhere)
    server.script = [(401, {}), {}]
    api.get("/version")
    assert [request.authorization for request in server.requests] == ["Bearer a"] * 2


def test_impersonation_holds_for_a_tasks_own_kubeconfig(server):
    environ = {"K8S_AUTH_IMPERSONATE_USER": "ann", "K8S_AUTH_IMPERSONATE_GROUPS": "a, b"}
    headers = presented(server, {"kubeconfig": config_for(server, token="t")}, environ).headers
    assert (headers["Impersonate-User"], headers.get_all("Impersonate-Group")) == ("ann", ["a", "b"])


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("gone")])
def test_a_default_kubeconfig_that_is_of_no_use_is_not_taken_for_no_access(tmp_path, make):
    (tmp_path / ".kube").mkdir()
    make(tmp_path / ".kube/config")
    assert failure({}, {"HOME": str(tmp_path)}).code == "invalid_kubeconfig"


def test_a_context_whose_user_is_missing_does_not_go_on_anonymously(server):
    options = {"kubeconfig": {**config_for(server), "users": []}}
    assert "lacks the user 'test'" in failure(options).message
    assert presented(server, {**options, "api_key": "own"}).authorization == "Bearer own"


@pytest.mark.parametrize("scheme", ["http", "HTTP"])
@pytest.mark.parametrize("source", ["api_key", "variable", "token", "tokenFile", "password", "exec"])
def test_a_server_without_tls_gets_the_impersonation_but_no_credentials(tmp_path, scheme, source):
    (tmp_path / "token").write_text("hunter2")
    (tmp_path / "calls").touch()
    users = {
        "token": {"token": "hunter2"},
        "tokenFile": {"tokenFile": str(tmp_path / "token")},
        "password": {"username": "me", "password": "hunter2"},
        "exec": {"exec": plugin(PLUGIN, str(tmp_path / "calls"))},
    }
    with scripted_server(tmp_path, scheme) as plain:
        options = {"kubeconfig": config_for(plain, **users[source])} if source in users else {"host": plain.url}
        options |= {"impersonate_user": "ann", "api_key": "hunter2" if source == "api_key" else None}
        plain.script, warnings = [(401, {}), {}], []
        connect(options, {"K8S_AUTH_API_KEY": "hunter2"}, warnings.append).get("/version")
    assert [(each.authorization, each.headers["Impersonate-User"]) for each in plain.requests] == [(None, "ann")] * 2
    assert (tmp_path / "calls").read_text() == ""
    assert ["sent no credentials" in warning for warning in warnings] == [True]


def test_https_in_capitals_is_verified_and_gets_the_token(server, access):
    assert presented(server, {**access, "host": server.url.upper()}).authorization == "Bearer secret-token"
