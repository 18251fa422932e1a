"""The inventory plugin as Ansible loads it, against a stand-in for the API server."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.plugin_utils._node_inventory.model import host_of
from support import sample_fleet
from support.scripted_server import scripted_server

ROOT = Path(__file__).resolve().parents[3]
PLUGIN = {"plugin": "headroom.eviction.nodes"}
TOKEN = "s3cret-t0ken-of-the-job"
TEMPLATE = "{{ 6 * 7 }}"
FORBIDDEN = 403, {"kind": "Status", "code": 403, "reason": "Forbidden", "message": f"{TOKEN} cannot list nodes"}


def node(name, labels=None, annotations=None, **status):
    made = sample_fleet.node(name)
    made["metadata"] |= {"uid": f"uid-{name}", "labels": labels or {}, "annotations": annotations or {}}
    made["status"] |= status
    return made


def addresses(**by_type):
    return [{"type": kind, "address": address} for kind, address in by_type.items()]


def listing(*nodes):
    return {"metadata": {}, "items": list(nodes)}


@pytest.fixture
def server(tmp_path):
    with scripted_server(tmp_path) as started:
        yield started


@pytest.fixture
def awx_credential(server):
    values = {"HOST": server.url, "API_KEY": TOKEN, "VERIFY_SSL": "True", "SSL_CA_CERT": server.ca_cert}
    return {f"K8S_AUTH_{name}": value for name, value in values.items()}


@pytest.fixture
def ansible(tmp_path):
    """Runs a program of Ansible on a folder of sources, with no cluster configured but by `env`."""

    def run(program, files, *options, env=None):
        for name, content in files.items():
            path = tmp_path / "inventory" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(
                (content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)).encode()
            )
        environ = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".venv/collections"),
            "ANSIBLE_INVENTORY_ENABLED": "auto,yaml",
            **(env or {}),
        }
        command = [Path(sys.executable).with_name(program), "-i", "inventory", *options]
        done = subprocess.run(
            command, cwd=tmp_path, env=environ, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        return SimpleNamespace(ok=not done.returncode, out=done.stdout, said=" ".join(done.stderr.split()))

    return run


def parsed(done):
    """The hosts' variables and the groups that ansible-inventory lists."""
    found = json.loads(done.out, object_hook=lambda value: value.get("__ansible_unsafe", value))
    return found.pop("_meta")["hostvars"], found


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        ({}, {"workers"}),
        ({"node-role.kubernetes.io/control-plane": ""}, {"control_plane", "role_control_plane"}),
        (
            {"node-role.kubernetes.io/infra": "", "kubernetes.io/role": "agent"},
            {"workers", "role_infra", "role_agent"},
        ),
        ({"second": "b", "first": "spot-arm.v2"}, {"workers", "pool_spot_arm_v2"}),
        ({"first": "", "second": "b"}, {"workers", "pool_b"}),
        ({"failure-domain.beta.kubernetes.io/zone": "0"}, {"workers", "zone_0"}),
    ],
)
def test_labels_give_the_groups(labels, groups):
    assert set(host_of(node("a", labels), ["first", "second"], []).groups) == {"k8s_nodes", *groups}


@pytest.mark.parametrize("name", ["all", "workers", "localhost"])
def test_a_node_is_not_taken_for_a_group_or_the_controller(name):
    host = host_of(node(name), [], [])
    assert (host.name, host.variables["eviction_node_name"]) == (f"node_{name}", name)


@pytest.mark.parametrize("text", [TEMPLATE, "-oOption=1", "two words", ""])
def test_an_address_or_version_that_is_none_is_left_out(text):
    odd = node("a", addresses=addresses(InternalIP=text, ExternalIP="fd00::7"), nodeInfo={"kubeletVersion": text})
    variables = host_of(odd, [], ["InternalIP", "ExternalIP"]).variables
    assert variables["ansible_host"] == "fd00::7"
    assert "eviction_kubelet_version" not in variables


def test_a_node_that_has_reported_nothing_is_a_host_too():
    host = host_of({"metadata": {"name": "new"}}, ["pool"], ["InternalIP"])
    assert host.variables == {"eviction_node_name": "new", "k8s_node_labels": {}}


def test_awx_gets_every_page_of_nodes_with_its_credential(ansible, server, awx_credential):
    labels = {"eks.amazonaws.com/nodegroup": "batch", "topology.kubernetes.io/zone": "eu-west-1a"}
    first = node("a", labels, {"owner": "ml"}, addresses=addresses(Hostname="a", InternalIP="192.0.2.1"))
    second = node("b", addresses=addresses(InternalIP="192.0.2.2"))
    server.script = [{**listing(first), "metadata": {"continue": "next"}}, listing(second)]
    source = {
        **PLUGIN,
        "label_selectors": ["kubernetes.io/os=linux", {"spot": True}],
        "compose": {"owner": "node.metadata.annotations.owner", "mistyped": "nod.metadata.name"},
        "groups": {"owned": "owner is defined"},
        "keyed_groups": [{"key": "eviction_capacity.cpu", "prefix": "cpus", "parent_group": "sizes"}],
    }
    saved_on_windows = "\ufeff" + yaml.safe_dump(source).replace("\n", " \r\n")
    files = {"1.yml": {"all": {"hosts": {"b": {"ansible_host": "b.example.com"}}}}, "2.yml": saved_on_windows}
    done = ansible("ansible-inventory", files, "--list", "--export", env=awx_credential)
    hosts, groups = parsed(done)
    assert hosts["a"] == {
        "ansible_host": "192.0.2.1",
        "eviction_node_name": "a",
        "eviction_capacity": first["status"]["capacity"],
        "eviction_kubelet_version": "v1.34.3",
        "k8s_node_labels": labels,
        "k8s_node_uid": "uid-a",
        "owner": "ml",
    }
    assert hosts["b"]["ansible_host"] == "b.example.com"
    assert {name: group["hosts"] for name, group in groups.items() if "hosts" in group} == {
        **{name: ["a", "b"] for name in ("k8s_nodes", "workers", "cpus_8")},
        **{name: ["a"] for name in ("pool_batch", "zone_eu_west_1a", "owned")},
    }
    assert groups["sizes"] == {"children": ["cpus_8"]}
    assert groups["k8s_nodes"]["vars"] == {f"{role}_read_hosts": False for role in ("audit", "recommend", "explain")}
    assert {(each.authorization, each.query["labelSelector"]) for each in server.requests} == {
        (f"Bearer {TOKEN}", "kubernetes.io/os=linux,spot=true")
    }
    assert "compose.mistyped works for no Node" in done.said
    assert "compose.owner" not in done.said


def test_text_from_the_cluster_is_never_templated(ansible, server, awx_credential):
    server.script = [listing(node("a", {"note": TEMPLATE, "pool": TEMPLATE}, {"note": TEMPLATE}))]
    source = {
        **PLUGIN,
        "strict": True,
        "compose": {"note": "node.metadata.annotations.note", "joined": "(note ~ k8s_node_labels.note) | lower"},
        "groups": {"intact": "'6' in note and '6' in joined"},
        "keyed_groups": [{"key": "note", "prefix": "note"}],
    }
    task = json.dumps({"msg": "{{ [note, joined, k8s_node_labels.note, hostvars.a.note] + group_names }}"})
    done = ansible("ansible", {"cluster.yml": source}, "a", "-m", "debug", "-a", task, env=awx_credential)
    assert "SUCCESS" in done.out, done.said
    *texts, intact, _nodes, keyed, pool, _workers = json.loads(done.out.partition("=>")[2])["msg"]
    assert texts == [TEMPLATE, TEMPLATE * 2, TEMPLATE, TEMPLATE]
    assert (intact, keyed, pool) == ("intact", "note____6___7___", "pool____6___7___")


def test_a_source_that_fails_says_why_and_adds_nothing(ansible, server, awx_credential):
    """One run for all the cases, as Ansible is slow to start."""
    cases = [
        ({"label_selector": "a=b"}, "'label_selector' is unknown; did you mean label_selectors?"),
        ({"poolLabels": ["a"]}, "'poolLabels' is unknown; did you mean pool_labels?"),
        ({"label_selectors": ["a=b", ""]}, "holds an empty selector"),
        ({"label_selectors": "pool=bacth"}, "has no node with the labels pool=bacth"),
        ({"label_selectors": "forbidden"}, "cannot list nodes"),
        ({"validate_certs": "ture"}, "'ture' is not a valid boolean"),
        ({"strict": "ture"}, "strict: 'ture' is not a boolean"),
        ({"address_types": ["Internal"]}, "'Internal' is not one of InternalIP"),
        ({"keyed_groups": [{"key": "a", "prefx": "b"}]}, "did you mean prefix?"),
        ({"keyed_groups": ["zone"]}, "must be a list of mappings that each have a key"),
        ({"kubeconfig": "missing"}, "inventory/missing does not exist"),
        ({"strict": True, "compose": {"x": "node.metadata.labels.only_a"}}, "Could not set x for host b"),
    ]
    replies = {"pool=bacth": listing(), "forbidden": FORBIDDEN, None: listing(node("a", {"only_a": "1"}), node("b"))}
    server.script = lambda request: replies[request.query.get("labelSelector")]
    files = {f"{number}.yml": {**PLUGIN, **options} for number, (options, _words) in enumerate(cases)}
    done = ansible("ansible-inventory", files, "--list", env=awx_credential)
    assert parsed(done) == ({}, {"all": {"children": ["ungrouped"]}})
    said = done.said.replace(" ", "")  # Ansible may wrap its lines anywhere.
    assert [words for _options, words in cases if words.replace(" ", "") not in said] == []
    assert "any_unparsed_is_failed = true" in done.said
    assert TOKEN not in done.said


def test_without_a_cluster_an_audit_fails(ansible):
    done = ansible("ansible-playbook", {"cluster.yml": PLUGIN}, "headroom.eviction.audit")
    assert not done.ok
    assert "(no_cluster_access)" in done.said


def test_two_clusters_are_neither_merged_nor_served_by_one_run(ansible, server, awx_credential):
    namesake = node("a")
    namesake["metadata"]["uid"] = "another"
    server.script = [listing(node("a")), listing(namesake, node("lost")), listing(node("b")), listing()]
    own = {"host": server.url, "ca_cert": server.ca_cert, "api_key": "token-in-the-file"}
    files = {"1.yml": PLUGIN, "2.yml": PLUGIN, "3.yml": {**PLUGIN, **own}}
    done = ansible("ansible-playbook", files, "headroom.eviction.audit", env=awx_credential)
    assert "(duplicate_node)" in done.said
    assert not done.ok
    assert "a and b differ in eviction_cluster" in done.out
    assert "lost" not in done.out


def test_no_secret_of_the_file_becomes_a_variable(ansible, server):
    server.script = lambda _request: listing(node("a"))
    source = {**PLUGIN, "kubeconfig": kubeconfig(server), "context": "right", "api_key": "token-in-the-file"}
    source |= {"proxy": "http://user:password@127.0.0.1:1", "no_proxy": "127.0.0.1"}
    hosts, _groups = parsed(ansible("ansible-inventory", {"cluster.yml": source}, "--list"))
    assert hosts["a"]["eviction_cluster"] == {"host": server.url, "no_proxy": "127.0.0.1"}


def kubeconfig(server):
    """Its current context leads nowhere."""
    return {
        "current-context": "wrong",
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in ("right", "wrong")],
        "clusters": [{"name": "right", "cluster": {"server": server.url, "certificate-authority": server.ca_cert}}],
        "users": [{"name": "me", "user": {"token": TOKEN}}],
    }


def test_an_audit_needs_only_the_files_kubeconfig_and_finds_where_the_policy_has_not_arrived(ansible, server, tmp_path):
    stale = {"configz": {"kubeletconfig": sample_fleet.facts(dropin={})["settings"]}}
    server.script = sample_fleet.scripted_cluster(["arrived", "stale"], {"stale": stale})
    (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig(server)))
    files = {
        "cluster.yml": {**PLUGIN, "kubeconfig": "../kubeconfig", "context": "right"},
        "group_vars/workers.yml": {"kubelet_hard": {"memory.available": "1Gi"}},
    }
    options = ("headroom.eviction.audit", "-e", "audit_report_dir=reports")
    done = ansible("ansible-playbook", files, *options, env={"ANSIBLE_SSH_EXECUTABLE": "/bin/false"})
    assert (done.ok, "failed: stale (audit_failed: drift.)" in done.out) == (False, True), done.out
    assert f"Summary of audit on {server.url}" in done.out
    nodes = json.loads((tmp_path / "reports/audit.json").read_text())["nodes"]
    assert {each["name"]: (each["read_from"], [row["running"] for row in each["drift"]]) for each in nodes} == {
        "arrived": (["api"], []),
        "stale": (["api"], ["100Mi"]),
    }
