"""Whole pytest sessions as a user runs them: failing, interrupted, and in a shell that names another cluster."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
import yaml
from support.lab import ROOT, eventually
from support.node import Node

PLUGIN = 'pytest_plugins = ["ansible_collections.headroom.eviction.plugins.plugin_utils.pytest_plugin"]\n'
HELD = """
import pathlib, time

def test_held(lab, worker):
    worker.label({"example.com/pool": "web"})
    worker.apply_policy({"kubelet": {"hard": {"memory.available": "123Mi"}}, "taints": ["held:PreferNoSchedule"]})
    worker.deploy("manifests.json")
    pathlib.Path("held").write_text(worker.namespace)
    time.sleep(600)
"""
BOTH = """
import time, pytest

@pytest.mark.parametrize("name", "ab")
def test_alone(worker, name):
    worker.label({name: "1"})
    time.sleep(3)
    assert worker.node()["metadata"]["labels"].keys() & {"a", "b"} == {name}
"""


def session(lab, folder, *arguments, **env):
    """The environment names a cluster that does not exist."""
    elsewhere = {"KUBECONFIG": str(folder / "absent"), "K8S_AUTH_HOST": "https://127.0.0.1:1", "LAB_DIR": str(lab.dir)}
    own = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.Popen(
        [sys.executable, "-m", "pytest", *arguments],
        cwd=folder,
        env={**own, **elsewhere, **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.fixture
def state(lab):
    """Returns all that a test could leave behind on the lane's workers."""

    def of(name):
        node, found = Node(lab, None, name), lab.get("nodes", name)
        images = sorted(node.shell("ctr -n k8s.io images ls -q").split())
        pods = [pod["metadata"]["name"] for pod in lab.items("pods", fields=f"spec.nodeName={name}")]
        marks = found["metadata"]["labels"], found["metadata"]["annotations"]
        return node.files(), node.configz(), found["spec"], marks, images, pods

    return lambda: [of(name) for name in lab.workers]


def test_the_examples_tests_fail_when_the_workload_is_wrong(lab, state, tmp_path):
    fleet, before = shutil.copytree(ROOT / "examples/fleet", tmp_path / "fleet"), state()
    manifest = fleet / "workloads/payments.yml"
    payments = yaml.safe_load(manifest.read_text())
    (server,) = payments["spec"]["template"]["spec"]["containers"]
    del server["resources"]
    server["command"][-1] = server["command"][-1].replace("'/bin/busybox sleep 2; exit 0'", "''")
    manifest.write_text(yaml.safe_dump(payments))

    output = session(lab, fleet, "molecule/default/tests/test_workloads.py").communicate()[0]

    assert " 2 failed" in output, output
    assert "assert ['payments', 'reports'] == ['reports', 'payments']" in output
    assert "E       AssertionError: assert not True" in output
    assert "Evicted: The node was low on resource: memory" in output
    assert output.count("payments-") > output.count(" was killed after ") >= 2
    assert "first victim first:\n     1.   payments-" in output
    assert state() == before


@pytest.mark.parametrize(
    "ending",
    [signal.SIGTERM, signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.soak)],
    ids=lambda each: each.name,
)
def test_an_interrupted_test_leaves_the_lab_as_it_was_or_the_next_one_does(lab, state, tmp_path, ending):
    name, before = f"held-{lab.workers[0]}", state()
    priority = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": 1}
    pod = lab.pod("", "held", "", priorityClassName=name, nodeSelector={"example.com/pool": "web"})
    (tmp_path / "manifests.json").write_text(json.dumps({"kind": "List", "items": [pod, priority]}))
    (tmp_path / "test_held.py").write_text(f"{PLUGIN}{HELD}\ndef test_next(worker):\n    assert worker.configz()\n")
    held = session(lab, tmp_path, "-k", "test_held and not next")
    eventually(lambda: (tmp_path / "held").exists() or held.poll() is not None, 300)
    assert held.poll() is None, held.communicate()[0]
    assert lab.configz(lab.workers[0])["evictionHard"]["memory.available"] == "123Mi"

    held.send_signal(ending)
    held.communicate()
    if ending == signal.SIGKILL:
        assert state() != before
        output = session(lab, tmp_path, "-k", "next").communicate()[0]
        assert " 1 passed" in output, output
    assert state() == before
    assert (lab.get("priorityclasses", name), lab.get("namespaces", (tmp_path / "held").read_text())) == (None, None)


@pytest.mark.soak
def test_tests_of_several_processes_take_turns(lab, state, tmp_path):
    before = state()
    (tmp_path / "test_both.py").write_text(PLUGIN + BOTH)
    output = session(lab, tmp_path, "-n2").communicate()[0]
    assert " 2 passed" in output, output
    assert state() == before


def test_a_kubeconfig_of_the_lab_that_now_leads_elsewhere_is_refused(lab, tmp_path):
    config = yaml.safe_load((lab.dir / "kubeconfig").read_text())
    config["clusters"][0]["cluster"] = {"server": "https://127.0.0.1:1"}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    for name in ("env", "inventory.yml"):
        shutil.copy(lab.dir / name, tmp_path)
    (tmp_path / "test_any.py").write_text(f"{PLUGIN}def test_any(worker):\n    assert worker.node()\n")

    assert "tests act only on a lab" in session(lab, tmp_path, LAB_DIR=str(tmp_path)).communicate()[0]
    assert "No lab is up in" in session(lab, tmp_path, LAB_DIR="").communicate()[0]
