"""The module eviction_sizing_info and the files of role recommend. A scripted server stands in for the API."""

import json
from datetime import datetime, timezone
from functools import partial

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.action.eviction_sizing_info import ActionModule
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.page import render_page
from ansible_collections.headroom.eviction.plugins.plugin_utils._document.terminal import render_terminal
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.document import document_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.options import read_options
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support.actions import run_action
from support.offline_play import run_playbook
from support.sized_node import MI, SizedNode

NODES = {each.name: each for each in (SizedNode("a", labels={"pool": "big-1"}), SizedNode("b"), SizedNode("c"))}
FORBIDDEN = (403, {"kind": "Status", "reason": "Forbidden", "message": "forbidden"})


@pytest.fixture
def pauses():
    """Sampling sleeps for real."""


def answer(request, refused=(), events=()):
    _api, _version, kind, *rest = request.path.strip("/").split("/")
    if {kind, *rest} & set(refused):
        return FORBIDDEN
    if kind != "nodes":
        return {"items": list(events) if kind == "events" else []}
    if len(rest) < 2:
        return NODES[rest[0]].node() if rest else {"items": [each.node() for each in NODES.values()]}
    return {"kubeletconfig": NODES[rest[0]].configz()} if "configz" in rest else NODES[rest[0]].summary()


@pytest.fixture
def size(server, access):
    def run(refused=(), events=(), **options):
        server.script = partial(answer, refused=refused, events=events)
        return run_action(ActionModule, {**access, "label_selectors": "any", "period": 1, **options})

    return run


def test_each_pool_gets_a_policy_from_what_could_be_read(size, server):
    result = size(refused=("c", "pods"))
    assert {name: pool["nodes"] for name, pool in result["pools"].items()} == {"no_pool": ["b"], "pool_big_1": ["a"]}
    assert (list(result["unread"]), result["changed"]) == (["c"], False)
    assert {"node_unread", "pods_not_read", "history_not_read"} <= {
        each.partition(":")[0] for each in result["warnings"]
    }
    assert result["pools"]["no_pool"]["comparison"][0]["rejected"] is None
    doubts = [each["message"] for each in result["pools"]["no_pool"]["findings"] if each["code"] == "sample_incomplete"]
    assert [text.split()[:2] for text in doubts] == [["Only", "1"], ["Without", "the"]]
    assert {request.method for request in server.requests} == {"GET"}


def test_an_eviction_for_disk_space_starts_image_gc_earlier_in_its_own_pool(size):
    event = {
        "metadata": {
            "name": "e",
            "namespace": "ns",
            "creationTimestamp": datetime.now(timezone.utc).strftime("%FT%TZ"),
        },
        "involvedObject": {"kind": "Pod", "name": "p", "namespace": "ns", "uid": "u"},
        "source": {"component": "kubelet", "host": "a"},
        "reason": "Evicted",
        "message": "The node was low on resource: ephemeral-storage. ",
    }
    pools = size(events=[event])["pools"]
    starts = {name: pool["policy"]["kubelet"]["image_gc_high_threshold"] for name, pool in pools.items()}
    assert starts == {"no_pool": 80, "pool_big_1": 75}


def test_a_long_sample_is_given_up_when_no_kubelet_answers(size):
    assert size(refused=["proxy"], period="1h")["code"] == "forbidden"


def test_a_pools_file_stays_in_its_folder_and_the_terminal_then_needs_few_lines(size):
    result = size(pool="../all")
    sizing = {name: result[name] for name in ("pools", "unread")}
    (name,) = sizing["pools"]
    filed, unfiled = document_of(sizing, {name: f"{name}.yml"}), document_of(sizing, {})
    written = yaml.safe_load(filed.files[0].text)
    assert (name, written.pop("eviction_policy")) == ("___all", result["pools"][name]["policy"])
    assert list(written) == ["eviction_capacity", "eviction_kubelet_version"]
    assert len(render_terminal(filed).splitlines()) == len(result["pools"][name]["findings"]) + 4
    assert ["eviction_policy:" in render_terminal(each) for each in (filed, unfiled)] == [False, True]
    assert "kube_reserved" in render_page(filed)


def test_the_playbook_keeps_the_hosts_policy_and_a_persons_edits(server, tmp_path):
    server.script = answer
    env = {"K8S_AUTH_HOST": server.url, "K8S_AUTH_SSL_CA_CERT": server.ca_cert, "K8S_AUTH_API_KEY": "t0ken-t0ken"}
    asked = {"recommend_period": 1, "recommend_read_hosts": False, "recommend_report_dir": "."}
    present = {"taints": ["pool=web:NoSchedule"], "koordlet": {"mode": "api"}}
    inventory = {"pool_web": {"hosts": {"b": {}, "c": {}}, "vars": {**asked, "eviction_policy": present}}}

    def recommend(name):
        run = run_playbook(tmp_path, "headroom.eviction.recommend", inventory, "-e", "eviction_hosts=pool_web", env=env)
        assert run.ok, run.output
        return yaml.safe_load((tmp_path / name).read_text())["eviction_policy"], run.output

    assert recommend("pool_web.yml")[0].items() > present.items()
    path = tmp_path / "pool_web.yml"
    path.write_text(edited := path.read_text().replace("pool=web", "pool=shop"))
    policy, shown = recommend("pool_web.yml.new")
    assert (path.read_text(), policy["taints"]) == (edited, ["pool=shop:NoSchedule"])
    assert "file_kept" in shown
    assert json.loads((tmp_path / "recommend.json").read_text())["pools"]["pool_web"]["policy"] == policy


@pytest.mark.parametrize("rate", ["20Mi", "20 MiB/s", "20Mi / sec", 20 * MI])
def test_a_rate_is_read_as_people_type_it(rate):
    assert read_options({"surge_rate": rate}).goal.surge_rate == 20 * MI


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("surge_rate", rate) for rate in (20, "20m", "1Gi/min", "-5Mi", "fast", True)),
        *(("period", period) for period in (0, "3d", "soon")),
        ("margin", 0.2),
        ("min_allocatable", 150),
    ],
)
def test_a_doubtful_value_is_refused_by_name(option, value):
    with pytest.raises(EvictionError, match=f"^recommend_{option}: "):
        read_options({option: value}, "recommend_")
