"""Finding a host's Node, and what its kubelet answers through a stand-in for the API server."""

from types import SimpleNamespace

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import observe
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.surveyed_node import HEAD, SurveyedNode

SIGNED = {"Audit-Id": "1"}
NOT_FOUND = (404, {"kind": "Status", "reason": "NotFound", "message": "not found"})


@pytest.fixture
def look(tmp_path, monkeypatch, server, api):
    """The kubelet runs as `running`, while its unit has since been given another name."""
    node = SurveyedNode(tmp_path, monkeypatch)
    unit = "[Service]\nExecStart=~/kubelet --config=~/k.yaml --hostname-override=next"
    node.write({"~/kubelet": "ELF", "~/lib/kubelet.service": unit, "~/k.yaml": HEAD + "enableDebuggingHandlers: no"})
    node.start("~/kubelet", "--config=~/k.yaml", "--hostname-override", "Running")

    def take(name="running", configz=None, **options):
        replies = {
            f"/api/v1/nodes/{name}": {"metadata": {"name": name}, "status": {}},
            f"/api/v1/nodes/{name}/proxy/configz": configz or {"kubeletconfig": {"maxPods": 9}},
            f"/api/v1/nodes/{name}/proxy/stats/summary": {"node": {"nodeName": name}},
        }
        server.script = lambda request: replies.get(request.path, NOT_FOUND)
        params = {**dict.fromkeys(("node_name", "service", "config_file", "config_dir"), ""), **options}
        return observe(SimpleNamespace(params=params, api=api), node.step, "inventory", 1)

    return take


def test_the_node_goes_by_the_running_kubelets_name_or_else_by_the_inventory(look):
    assert (look().name, look("inventory").name, look("given", node_name=" given ").name) == (
        "running",
        "inventory",
        "given",
    )
    with pytest.raises(EvictionError, match="as node_name"):
        look("next")


def test_a_kubelet_without_debugging_handlers_is_reachable_and_one_that_is_down_is_not(look):
    seen = look(configz=(404, "404 page not found", SIGNED))
    assert (seen.configz, seen.reachable, seen.sources.serves_configz()) == (None, True, False)
    assert seen.summary == {"node": {"nodeName": "running"}}
    assert not look(configz=(500, {"kind": "Status", "message": "connection refused"})).reachable


def test_a_missing_permission_is_not_taken_for_a_missing_configz(look):
    with pytest.raises(EvictionError) as caught:
        look(configz=(403, {"kind": "Status", "message": "user cannot get nodes/proxy"}))
    assert caught.value.code == "forbidden"


def test_a_relative_path_is_refused(look):
    with pytest.raises(EvictionError, match=r"config_dir.*absolute path"):
        look(config_dir="kubelet.conf.d")
