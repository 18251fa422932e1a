"""The filters' arguments, and their documented examples run by Ansible."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from ansible_collections.headroom.eviction.plugins.filter import kubelet_review as review_plugin
from ansible_collections.headroom.eviction.plugins.filter import policy_render, policy_review
from ansible_collections.headroom.eviction.plugins.filter import quantity as quantity_plugin
from ansible_collections.headroom.eviction.plugins.filter import reservation as reservation_plugin
from support.kubelet_verdicts import HEADER

kubelet_review, quantity = review_plugin.kubelet_review, quantity_plugin.quantity
reservation = reservation_plugin.reservation


def test_the_examples_pass_under_ansible(tmp_path):
    plugins = (review_plugin, quantity_plugin, reservation_plugin, policy_review, policy_render)
    tasks = [task for plugin in plugins for task in yaml.safe_load(plugin.EXAMPLES)]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(Path(__file__).parents[3] / ".venv/collections")}

    done = subprocess.run(
        [Path(sys.prefix, "bin", "ansible-playbook"), "-i", "localhost,", tmp_path / "play.yml"],
        env=environment,
        input="",
        check=False,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert f"ok={len(tasks)} " in done.stdout


def test_named_drop_ins_apply_in_the_order_of_a_directory_walk():
    dropins = {
        name: {"evictionMaxPodGracePeriod": index} for index, name in enumerate(["a.conf", "a/z.conf", "z.yaml"])
    }

    verdict = kubelet_review({}, "1.34", dropins=dropins)

    assert verdict["sources"]["evictionMaxPodGracePeriod"] == "drop-in a.conf"
    assert "z.yaml is not read" in verdict["warnings"][0]["message"]


def test_a_whole_node_and_a_command_line_in_one_string():
    node = {"kind": "Node", "status": {"capacity": {"cpu": 2, "memory": "2Gi", "example.com/gpu": "1"}}}

    verdict = kubelet_review(HEADER, 1.34, node, flags="--v 2 \\\n  '--eviction-hard=memory.available<1Gi'")

    assert verdict["allocatable"] == {"cpu": 2000, "memory": 2**30}


def test_a_configz_response_gets_no_defaults():
    assert kubelet_review('{"kubeletconfig": {}}')["warnings"][0]["code"] == "no_memory_threshold"


def test_text_that_does_not_parse_is_a_verdict():
    verdict = kubelet_review("a: [", "1.34", {"cpu": 1})

    assert (verdict["starts"], verdict["errors"][0]["code"], verdict["allocatable"]) == (False, "invalid_document", {})


def runaway():
    value = ["x"]
    for _level in range(30):
        value = [value] * 9
    return {"a": value}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: kubelet_review("#" * 2**21), "1 MiB"),
        (lambda: kubelet_review(runaway()), "aliases"),
        (lambda: kubelet_review([]), "must be a mapping"),
        (lambda: kubelet_review({}, 1.30), "put it in quotes"),
        (lambda: kubelet_review({}, capacity={"memory": "8GB"}), r"capacity\[memory\]"),
        (lambda: kubelet_review({}, capacity={"Memory": "8Gi"}), "none of cpu, memory"),
        (lambda: kubelet_review({}, dropins="a: 1"), "dropins"),
        (lambda: kubelet_review({}, flags="--a='b"), "quotation"),
        (lambda: quantity("500MB"), "invalid_quantity"),
        (lambda: quantity("1e999999999"), "invalid_quantity"),
        (lambda: quantity(None), "invalid_quantity"),
        (lambda: quantity("1Gi", "MB"), "unit"),
        (lambda: reservation({"cpu": 2}), "cpu and memory"),
        (lambda: reservation({"cpu": 2, "memory": "1Gi"}, "gcp"), "gke, eks"),
    ],
)
def test_bad_arguments_name_the_cause(call, cause):
    with pytest.raises(AnsibleFilterError, match=cause):
        call()


@pytest.mark.parametrize(
    ("formula", "cpu", "memory", "expected"),
    [
        ("gke", 8, "32Gi", {"cpu": "90m", "memory": "3645Mi", "ephemeral-storage": "41984Mi"}),
        ("gke", 1, "600Mi", {"cpu": "60m", "memory": "255Mi", "ephemeral-storage": "41984Mi"}),
        ("gke", 64, "256Gi", {"cpu": "230m", "memory": "12165Mi", "ephemeral-storage": "41984Mi"}),
        ("EKS", 8, "32Gi", {"cpu": "90m", "memory": "1465Mi", "ephemeral-storage": "1Gi"}),
        ("aks", 8, "32Gi", {"cpu": "180m", "memory": "2250Mi"}),
        ("aks", 64, "4Gi", {"cpu": "740m", "memory": "1024Mi"}),
        ("openshift", 8, "32Gi", {"cpu": "500m", "memory": "2Gi"}),
        ("openshift", 64, "512Gi", {"cpu": "816m", "memory": "16Gi"}),
    ],
)
def test_reservations(formula, cpu, memory, expected):
    assert reservation({"cpu": cpu, "memory": memory, "ephemeral-storage": "100Gi"}, formula, "110") == expected
