"""What every action's result promises: a code, a truthful `changed`, its cluster, and no secret."""

import base64
import json
import sys
from urllib.parse import quote

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._action import ApiAction
from ansible_collections.headroom.eviction.plugins.plugin_utils._values import masking
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.actions import run_action
from support.fleet import kubeconfig
from support.objects import node
from support.scripted_server import HANG_UP
from support.tunnel import tunnel_to

NODE = "/api/v1/nodes/a"
SECRET = "s3cr/et+T0ken=="


@pytest.fixture(autouse=True)
def no_secret_is_known(monkeypatch):
    monkeypatch.setattr(masking, "_known", set())


def run(work, arguments, **keywords):
    class Action(ApiAction):
        argument_spec = {}  # noqa: RUF012

        def execute(self, task, task_vars):
            return work(self, task)

    return run_action(Action, arguments, **keywords)


def test_a_result_names_its_cluster_without_a_request(server):
    options = {"kubeconfig": kubeconfig(server.url, server.certificate, {"token": SECRET, "as": "ann"})}
    result = run(lambda _, task: {"msg": str(task.cluster)}, options)
    assert result["cluster"] == {"server": server.url, "context": "test", "user": "ann"}
    assert (result["msg"], server.requests) == (f"{server.url} (context test, user ann)", [])


def test_an_unexpected_exception_has_a_code_and_tells_of_the_write_before_it(server, access):
    server.script = [node("a")]
    result = run(lambda _, task: task.api.patch(NODE, {})["missing"], access)
    assert (result["failed"], result["code"], result["changed"]) == (True, "internal_error", True)
    assert "KeyError" in result["exception"]


@pytest.mark.parametrize(("reply", "changed"), [(node("a"), False), (HANG_UP, True)])
def test_a_failure_may_say_it_changed_nothing_unless_a_write_is_in_doubt(server, access, reply, changed):
    def work(_action, task):
        try:
            task.api.patch(NODE, {})
        finally:
            raise EvictionError("rolled_back", "It is as it was.", changed=False)

    server.script = lambda _: reply
    assert run(work, access)["changed"] is changed


def plugin(script, **more):
    return {"exec": {"apiVersion": "v", "command": sys.executable, "args": ["-c", script], **more}}


def source(name, server, folder):
    """Options and an environment that give the secret in one way."""
    (folder / "token").write_bytes(f"\ufeff{SECRET}\r\n".encode())
    address = {"host": server.url, "ca_cert": server.ca_cert}
    users = {
        "kubeconfig": {"token": SECRET},
        "token file": {"tokenFile": str(folder / "token")},
        "password": {"username": "me", "password": SECRET},
        "plugin": plugin(f"print({json.dumps({'apiVersion': 'v', 'status': {'token': SECRET}})!r})"),
        "failing plugin": plugin(
            "import os; exit(os.environ['MY_SECRET'])", env=[{"name": "MY_SECRET", "value": SECRET}]
        ),
        "auth-provider": {"auth-provider": {"name": "gcp", "config": {"access-token": SECRET}}},
    }
    if name in users:
        return {"kubeconfig": kubeconfig(server.url, server.certificate, users[name])}, {}
    return ({**address, "api_key": SECRET}, {}) if name == "option" else (address, {"K8S_AUTH_API_KEY": SECRET})


def leak(action, task):
    """Put the server's complaint, and the secret itself, wherever an action can say something."""
    try:
        task.api.get(NODE)
    except EvictionError as error:
        task.warn(error.message)
        action.show(f"{error.message} {SECRET}")
        raise ValueError(f"{error.message[-200:]} {SECRET}") from error


@pytest.mark.parametrize(
    "name", ["option", "variable", "kubeconfig", "token file", "password", "plugin", "failing plugin", "auth-provider"]
)
def test_a_secret_that_is_echoed_shows_nowhere(server, tmp_path, capsys, name):
    server.script = lambda request: (400, f"{request.authorization} {quote(SECRET, safe='')} {'x' * 260}{SECRET}")
    options, environment = source(name, server, tmp_path)
    result = run(leak, options, environment=[environment])
    said = json.dumps(result) + capsys.readouterr().out
    assert masking.STARS in result["warnings"][0]
    assert "s3cr" not in said
    assert base64.b64encode(f"me:{SECRET}".encode()).decode()[:12] not in said


def test_a_proxys_password_shows_nowhere(server, access):
    with tunnel_to(server.url) as proxy:
        server.script = lambda _: (400, f"{proxy.logins[0]} {SECRET}")
        result = run(leak, {**access, "proxy": f"http://me:{quote(SECRET, safe='')}@{proxy.address}"})
    assert proxy.logins == ["Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()]
    assert f"Basic {masking.STARS} {masking.STARS}" in result["warnings"][0]


def test_a_short_secret_is_masked_in_a_servers_words_and_garbles_no_name(server, access):
    server.script = [(400, "bad token: node")]
    result = run(lambda _, task: {"node": "node-1"} | task.api.get(NODE), {**access, "api_key": "node"})
    assert f"bad token: {masking.STARS}" in result["msg"]
    assert "/nodes/a" in result["msg"]
