"""What a node that is alone learns of the pods that a restart would reject."""

import base64
import json

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import readmission
from ansible_collections.headroom.eviction.plugins.module_utils._node.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import admission
from hypothesis import given, settings
from hypothesis import strategies as st
from support.running_pods import running
from support.scripted_server import HANG_UP, scripted_server

KEYS, VALUES = st.sampled_from("ab"), st.sampled_from(["1", "2", "x"])
LABELS = st.dictionaries(KEYS, VALUES)
REQUIREMENTS = st.fixed_dictionaries(
    {"key": KEYS, "operator": st.sampled_from(["In", "NotIn", "Gt", "Lt"]), "values": st.tuples(VALUES).map(list)}
) | st.fixed_dictionaries({"key": KEYS, "operator": st.sampled_from(["Exists", "DoesNotExist"])})
BY_NAME = st.sampled_from([[{"key": "metadata.name", "operator": "In", "values": [name]}] for name in "nm"])
TERMS = st.fixed_dictionaries(
    {}, optional={"matchExpressions": st.lists(REQUIREMENTS, max_size=2), "matchFields": BY_NAME}
)
EFFECTS = st.sampled_from(["NoExecute", "NoSchedule"])
TAINTS = st.fixed_dictionaries({"key": KEYS, "effect": EFFECTS}, optional={"value": VALUES})
TOLERATIONS = st.fixed_dictionaries(
    {"key": KEYS}, optional={"value": VALUES, "effect": EFFECTS, "operator": st.sampled_from(["Equal", "Gt", "Lt"])}
) | st.fixed_dictionaries({"operator": st.just("Exists")}, optional={"key": KEYS, "effect": EFFECTS})


def node(labels=None, taints=(), **allocatable):
    return {
        "metadata": {"name": "n", "labels": labels or {}},
        "spec": {"taints": taints},
        "status": {"allocatable": allocatable},
    }


def agrees(found, pod):
    theirs = [each.reason for each in admission.rejected([pod], {}, found)]
    return list(readmission.reasons(found, pod, {})) == theirs


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(LABELS, st.just({}) | LABELS, st.lists(TERMS, min_size=1, max_size=2))
def test_labels_are_judged_as_the_controller_judges_them(labels, selector, terms):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    assert agrees(node(labels), running(nodeSelector=selector, affinity={"nodeAffinity": required}))


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.lists(TAINTS, max_size=2), st.lists(TOLERATIONS, max_size=2))
def test_taints_are_judged_as_the_controller_judges_them(taints, tolerations):
    assert agrees(node(taints=taints), running(tolerations=tolerations))


@pytest.mark.parametrize(("operator", "tolerated"), [("Gt", ["3"]), ("Lt", ["1"])])
def test_a_toleration_that_compares_is_about_the_taints_value(operator, tolerated):
    pod = running(tolerations=[{"key": "a", "operator": operator, "value": "2"}])
    nodes = {value: node(taints=[{"key": "a", "value": value, "effect": "NoExecute"}]) for value in "123x"}
    assert [value for value, each in nodes.items() if not list(readmission.reasons(each, pod, {}))] == tolerated


@pytest.mark.parametrize(("now", "reasons"), [("0", ["OutOfa/b"]), ("2", []), ("3", [])])
def test_an_extended_resource_that_has_shrunk(now, reasons):
    pod = running()
    pod["spec"]["containers"][0]["resources"] = {"requests": {"a/b": "1"}}
    assert list(readmission.reasons(node(**{"a/b": now}), pod, {"a/b": "2"})) == reasons


@pytest.fixture
def server(tmp_path):
    with scripted_server(tmp_path) as server:
        yield server


def kubeconfig(server, folder, authority="certificate-authority: ca.crt", user="client-certificate: ca.crt"):
    path = folder / "kubelet.conf"
    path.write_text(
        f"clusters:\n- cluster:\n    {authority}\n    server: {server.url}\n"
        f"users:\n- user:\n    {user}\n    client-key: {folder}/server.key\n"
    )
    return str(path)


@pytest.mark.parametrize("embedded", [False, True])
def test_it_asks_with_the_kubelets_certificate(server, tmp_path, embedded):
    data = {"authority": f"certificate-authority-data: {base64.b64encode(server.certificate.encode()).decode()}"}
    picky = running("picky", nodeSelector={"disk": "ssd"})
    server.script = [node(), {"items": [running(), picky, {**picky, "status": {"phase": "Failed"}}]}]
    (found,) = readmission.rejected(kubeconfig(server, tmp_path, **data if embedded else {}), "n", {})
    assert found.endswith("/picky (NodeAffinity)")
    assert server.requests[1].query == {"fieldSelector": "spec.nodeName=n"}
    assert all(each.certificate for each in server.requests)


@pytest.mark.parametrize("reply", [HANG_UP, (403, {"kind": "Status"}), "<html>"])
def test_without_an_answer_it_does_not_say_that_all_is_well(server, tmp_path, monkeypatch, reply):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    server.script = lambda request: reply
    with pytest.raises(EvictionError, match="cannot read its pods"):
        readmission.rejected(kubeconfig(server, tmp_path), "n", {})


@pytest.mark.parametrize("kind", ["token", "plugin", "embedded"])
def test_it_asks_with_whatever_credential_the_kubelet_has(server, tmp_path, kind):
    pair = {"certificate": server.certificate, "key": server.key}
    answer = json.dumps({"status": {"token": "secret"}})
    users = {
        "token": "token: secret",
        "plugin": f"exec:\n      command: echo\n      args:\n        - '{answer}'",
        "embedded": "\n    ".join(f"client-{x}-data: {base64.b64encode(y.encode()).decode()}" for x, y in pair.items()),
    }
    path = tmp_path / "kubelet.conf"
    path.write_text(f"    certificate-authority: ca.crt\n    server: {server.url}\n- user:\n    {users[kind]}\n")
    server.script = [node(), {"items": [running(nodeSelector={"disk": "ssd"})]}]
    assert readmission.rejected(str(path), "n", {}) == ["ns/p (NodeAffinity)"]
    expected = (None, True) if kind == "embedded" else ("Bearer secret", False)
    assert {(each.authorization, bool(each.certificate)) for each in server.requests} == {expected}
