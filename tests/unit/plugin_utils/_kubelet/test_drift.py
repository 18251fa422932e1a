"""There is drift exactly when applying the policy would change the node."""

import base64
import itertools

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.kubelet_facts import KubeletFacts
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.drift import drift_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import Observed
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.plan import plan
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.sources import Sources, files_of

CONFIG = "/k/config.yaml"
STOCK = {CONFIG: b"apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"}
GRACE = {"evictionMaxPodGracePeriod": 30}
RESERVED = {"kubeReserved": {"memory": "3Gi"}}
DEFAULT = {"evictionHard": {"memory.available": "100Mi"}}
POLICIES = [{}, GRACE, RESERVED, DEFAULT, {**GRACE, **RESERVED}, {**GRACE, **DEFAULT}]


def node(files, running=None, trial=None):
    """A node with these files, whose kubelet was started on those of the node `running`."""
    stored = {path: {"content": base64.b64encode(text), "modified": 0} for path, text in files.items() if text}
    known = {"version": "1.34.3", "layout": "kubeadm", "config_file": CONFIG, "started_at": 1}
    found = KubeletFacts("kubelet.service", "/usr/bin/kubelet", False, "n", "id", trial, files=stored, **known)
    return Observed(Sources(found, files_of(found)), "n", None, None, running and running.on_disk.settings)


def configured(policy, trial=None):
    return node(plan(node(STOCK), policy, False, "config_file").after.files, trial=trial)


def causes(seen, policy, exclusive=False):
    return {item["setting"]: item.get("cause") for item in drift_of(seen, policy, exclusive, "config_file")[0]}


@pytest.mark.parametrize("exclusive", [False, True])
def test_drift_and_the_plan_agree(exclusive):
    for earlier, policy in itertools.product(POLICIES, repeat=2):
        seen = configured(earlier)
        assert bool(causes(seen, policy, exclusive)) is plan(seen, policy, exclusive, "config_file").changed


def test_a_reservation_that_an_exclusive_policy_has_dropped_is_named():
    seen = configured({**GRACE, **RESERVED})
    assert causes(seen, GRACE) == {}
    assert causes(seen, GRACE, exclusive=True) == {"kubeReserved[memory]": "unlisted"}


def test_a_value_that_the_next_restart_would_lose_is_drift():
    assert causes(node(STOCK, running=configured(GRACE)), GRACE) == {"evictionMaxPodGracePeriod": "files"}


def test_a_value_that_is_only_on_trial_is_drift():
    seen = configured(GRACE, trial={"note": {"wanted": GRACE}})
    assert causes(seen, GRACE) == {"evictionMaxPodGracePeriod": "trial"}


def test_a_policy_that_could_not_be_applied_says_why():
    findings = drift_of(node(STOCK), {"evictionSoft": {"memory.available": "1Gi"}}, False, "config_file")[1]
    assert [finding.code for finding in findings] == ["drift", "policy_refused"]
    assert "soft_without_grace_period" in findings[1].message
