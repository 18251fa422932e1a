"""A policy is the whole truth about what policies have set, on the simulated node and with the real kubelet code."""

import random
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.kubelet_facts import OWN_DROP_IN
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet import change, inspection
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.claims import POLICY, Writer
from support.simulation.images import IMAGES
from support.simulation.simulated_node import SimulatedNode

HARD = {"memory.available": "500Mi"}
CHOICES = {
    "hard": [HARD, {"memory.available": "300Mi", "pid.available": "5%"}, {"nodefs.available": "3%"}],
    "kube_reserved": [{"cpu": "100m"}, {"memory": "1Gi"}, "gke"],
    "max_pod_grace_period": [10, 30],
    "pressure_transition_period": ["1m", "5m"],
}


@contextmanager
def written_by(writer):
    def as_writer(module):
        run = module.run
        return mock.patch.object(module, "run", lambda task, *host: run(replace(task, writer=writer), *host))

    with as_writer(change), as_writer(inspection):
        yield


def apply(node, **options):
    with written_by(POLICY):
        return node.must_set(**options)


def audit(node, **policy):
    with written_by(POLICY):
        info = node.info(policy=policy)
    return [each["setting"] for each in info["drift"]], {each["code"] for each in info["findings"]}


def forget_claims(node):
    """Leave the drop-in as release 0.2.0 wrote it."""
    (path,) = (path for path in node.files() if path.endswith(OWN_DROP_IN))
    node.write(path, "".join(line for line in node.read(path).splitlines(True) if not line.startswith("# claims")))
    node.restart_kubelet()
    node.kubelet()


@pytest.mark.parametrize("seed", range(2 * len(IMAGES)))
def test_any_sequence_of_policies_leaves_a_node_as_the_last_alone_would(seed):
    chance = random.Random(seed)
    own, *policies = (
        {option: chance.choice(values) for option, values in CHOICES.items() if chance.random() < 0.5} for _ in range(5)
    )
    how = {"write_to": ("auto", "config_file")[seed // len(IMAGES)]}

    def after(sequence):
        with SimulatedNode.booted(list(IMAGES)[seed % len(IMAGES)]) as node:
            node.must_set(**own, **how)
            before = node.kubelet().configz
            for policy in sequence:
                apply(node, **policy, **how)
            running = node.kubelet().configz
            assert not apply(node, **sequence[-1], **how)["changed"]
            apply(node, **how)
            assert node.kubelet().configz == before
            return running

    assert after(policies) == after(policies[-1:])


def test_a_dropped_setting_is_drift_until_it_has_gone_and_a_tasks_is_none(node):
    node.must_set(max_pod_grace_period=30)
    apply(node, hard=HARD, max_pod_grace_period=60, kube_reserved={"cpu": "100m"})
    assert audit(node, hard=HARD)[0] == ["evictionMaxPodGracePeriod", "kubeReserved[cpu]"]
    apply(node, hard=HARD)
    assert (audit(node, hard=HARD)[0], node.kubelet().configz["evictionMaxPodGracePeriod"]) == ([], 30)


def test_a_task_that_overrides_a_policy_keeps_its_value(node):
    apply(node, hard=HARD, max_pod_grace_period=60)
    node.must_set(max_pod_grace_period=30)
    apply(node)
    assert node.info()["owned"] == {"evictionMaxPodGracePeriod": 30}


def test_a_setting_of_an_earlier_release_is_adopted_without_a_restart_or_else_reported_and_left(node):
    node.must_set(hard=HARD, max_pod_grace_period=30)
    forget_claims(node)
    assert not node.must_set(hard=HARD)["changed"]
    drift, findings = audit(node, hard=HARD)
    assert (drift, "origin_unknown" in findings) == ([], True)

    pid, adopted = node.kubelet().pid, apply(node, hard=HARD)
    assert (adopted["changed"], node.kubelet().pid) == (True, pid)
    assert any("evictionMaxPodGracePeriod" in each and "kubelet_exclusive" in each for each in adopted["warnings"])
    assert audit(node, hard=HARD)[1] == findings
    apply(node)
    assert node.info()["owned"] == {"evictionMaxPodGracePeriod": 30}
    apply(node, exclusive=True)
    assert (node.info()["owned"], "origin_unknown" in audit(node)[1]) == ({}, False)


def test_a_rollback_gives_each_value_back_to_whoever_had_set_it(node):
    node.must_set(max_pod_grace_period=30)
    apply(node, hard=HARD)
    files, removal = node.files(), node.must_set(state="absent")
    with written_by(Writer(restored=removal["claims_before"])):
        node.must_set(**removal["owned_before"], exclusive=True)
    assert node.files() == files
