"""A relay on loopback passes every request on to the lab, and drops the answer to each write."""

import json
from urllib.parse import urlencode

import pytest
from support.fleet import kubeconfig
from support.scripted_server import HANG_UP, scripted_server


@pytest.fixture
def lossy(lab, tmp_path):
    """Options that reach the lab through the relay."""

    def relay(request):
        target = f"{request.path}?{urlencode(request.query)}"
        if request.method == "GET":
            found = lab.kubectl("get", "--raw", target, check=False)
            return json.loads(found) if found else (404, {})
        if request.method == "PATCH":
            lab.kubectl(
                "patch", "node", request.path.rpartition("/")[2], "--type=merge", "-p", json.dumps(request.body)
            )
        else:
            lab.kubectl("replace", "--raw", target, "-f", "-", stdin=json.dumps(request.body))
        return HANG_UP

    with scripted_server(tmp_path) as server:
        server.script = relay
        yield {"kubeconfig": kubeconfig(server.url, server.certificate, {})}


def there_and_back(play, module, options, settings, look):
    before = look()
    there = play.module(module, {**options, **settings})
    assert (there["changed"], there.get("code")) == (True, None)
    assert look() != before
    back = play.module(module, {**options, "state": "absent"})
    assert (back["changed"], back.get("code")) == (True, None)
    assert look() == before
    return there


def test_a_taint_is_reported_as_made_and_as_removed(lab, play, lossy):
    node = lab.workers[0]
    try:
        result = there_and_back(
            play,
            "node_taint",
            {**lossy, "nodes": node},
            {"taints": "lost=answer:PreferNoSchedule"},
            lambda: lab.get("nodes", node)["spec"].get("taints"),
        )
    finally:
        play.module("node_taint", {"nodes": node, "state": "absent"})
    assert result["changed_nodes"] == [node]


def test_so_is_a_flag_of_a_daemonset_whose_status_moves_meanwhile(lab, play, lossy, namespace):
    labels = {"app": "koordlet"}
    container = {"name": "koordlet", "image": "localhost/koordlet:v1.8.0", "args": ["-v=1"]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container], "nodeSelector": {"no": "node"}}}
    lab.apply(
        {
            "apiVersion": "apps/v1",
            "kind": "DaemonSet",
            "metadata": {"name": "koordlet", "namespace": namespace},
            "spec": {"selector": {"matchLabels": labels}, "template": template},
        }
    )
    there_and_back(
        play,
        "koordlet_evictor",
        {**lossy, "namespace": namespace, "wait": False},
        {"memory_evict_interval": 5},
        lambda: lab.get("daemonsets", "koordlet", namespace)["spec"]["template"],
    )
