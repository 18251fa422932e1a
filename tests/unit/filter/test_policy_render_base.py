"""A rendered policy keeps what the pool has, and asks for no place for what the platform does anyway."""

import json

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from ansible_collections.headroom.eviction.plugins.filter.policy_render import TARGETS
from ansible_collections.headroom.eviction.plugins.filter.policy_render import policy_render as render

SIZE = {"cpu": "64", "memory": "64Gi", "pods": "58"}
HARD = {"kubelet": {"hard": "memory.available<500Mi"}}
GC = {"kubelet": {"image_gc_high_threshold": 82}, "taints": "a:NoSchedule"}
GPU = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}
OURS = {"key": "a", "effect": "NoSchedule"}
POOL_LABEL = "pools.operator.machineconfiguration.openshift.io/"


def refusal(policy, target, **options):
    with pytest.raises(AnsibleFilterError) as raised:
        render(policy, target, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("target", "base", "expected"),
    [
        (
            "k3s",
            {
                "token": "t",
                "kubelet-arg": ["max-pods=200", "--image-gc-high-threshold=90"],
                "node-taint": "gpu=yes:NoSchedule",
            },
            {
                "kubelet-arg": ["max-pods=200", "image-gc-high-threshold=82"],
                "node-taint": ["gpu=yes:NoSchedule", "a:NoSchedule"],
            },
        ),
        (
            "k3s",
            [
                {"kubelet-arg": ["v=1"]},
                {"kubelet-arg": ["v=2"]},
                {"kubelet-arg+": ["max-pods=9"], "node-taint+": ["a:NoSchedule"]},
            ],
            {"kubelet-arg": ["v=2", "max-pods=9", "image-gc-high-threshold=82"], "node-taint+": ["a:NoSchedule"]},
        ),
        (
            "kubespray",
            {"kubelet_config_extra_args": {"podsPerCore": 9}, "node_taints": ["gpu=yes:NoSchedule"]},
            {
                "kubelet_config_extra_args": {"podsPerCore": 9, "imageGCHighThresholdPercent": 82},
                "node_taints": ["gpu=yes:NoSchedule", "a:NoSchedule"],
            },
        ),
        (
            "kubespray",
            {"kubelet_image_gc_high_threshold": 90},
            {"kubelet_image_gc_high_threshold": 82, "node_taints": ["a:NoSchedule"]},
        ),
        (
            "gke",
            {"config": {"kubeletConfig": {"cpuManagerPolicy": "static"}, "taints": [{**GPU, "effect": "NO_SCHEDULE"}]}},
            {
                "kubeletConfig": {"cpuManagerPolicy": "static", "imageGcHighThresholdPercent": 82},
                "taints": [{**GPU, "effect": "NO_SCHEDULE"}, {**OURS, "effect": "NO_SCHEDULE"}],
            },
        ),
        (
            "gke_terraform",
            {
                "node_config": [
                    {"kubelet_config": [{"pod_pids_limit": 2048}], "taint": [{**GPU, "effect": "NO_EXECUTE"}]}
                ]
            },
            {
                "kubelet_config": {"pod_pids_limit": 2048, "image_gc_high_threshold_percent": 82},
                "taint": [{**GPU, "effect": "NO_EXECUTE"}, {"key": "a", "value": "", "effect": "NO_SCHEDULE"}],
            },
        ),
        (
            "aks",
            {"maxPods": 30, "kubeletConfig": {"podMaxPids": 99}, "nodeTaints": ["gpu=yes:NoSchedule"]},
            {
                "properties": {
                    "kubeletConfig": {"podMaxPids": 99, "imageGcHighThreshold": 82},
                    "nodeTaints": ["gpu=yes:NoSchedule", "a=:NoSchedule"],
                }
            },
        ),
        (
            "aks_terraform",
            {"kubelet_config": [{"pod_max_pid": 99}], "node_taints": ["gpu=yes:NoSchedule"]},
            {
                "kubelet_config": {"pod_max_pid": 99, "image_gc_high_threshold": 82},
                "node_taints": ["gpu=yes:NoSchedule", "a=:NoSchedule"],
            },
        ),
        (
            "bottlerocket",
            {"settings": {"kubernetes": {"node-taints": {"a": "x:NoExecute"}, "image-gc-low-threshold-percent": "50"}}},
            {
                "settings": {
                    "kubernetes": {
                        "image-gc-high-threshold-percent": 82,
                        "node-taints": {"a": ["x:NoExecute", ":NoSchedule"]},
                    }
                }
            },
        ),
    ],
)
def test_what_the_result_replaces_is_repeated_in_it(target, base, expected):
    assert render(GC, target, base=base) == expected


THRESHOLDS = {"nodefs.available": "3%"}
WITH_THRESHOLDS = {
    "k3s": {"kubelet-arg": ["eviction-hard=nodefs.available<3%"]},
    "kubespray": {"eviction_hard": THRESHOLDS},
    "karpenter": {"kind": "EC2NodeClass", "spec": {"kubelet": {"evictionHard": THRESHOLDS}}},
    "bottlerocket": {"settings": {"kubernetes": {"eviction-hard": THRESHOLDS}}},
    "talos": {"machine": {"kubelet": {"extraConfig": {"evictionHard": THRESHOLDS}}}},
    "openshift": {"kind": "KubeletConfig", "spec": {"kubeletConfig": {"evictionHard": THRESHOLDS}}},
}


@pytest.mark.parametrize("target", WITH_THRESHOLDS)
def test_the_platforms_own_document_says_the_same_as_a_kubelet_configuration(target):
    result = render(HARD, target, base=yaml.safe_dump(WITH_THRESHOLDS[target]))
    assert result == render(HARD, target, base={"evictionHard": THRESHOLDS}) != render(HARD, target, base={})


@pytest.mark.parametrize("target", sorted(TARGETS.keys() - {"talos"}))
def test_no_list_of_taints_drops_the_pools_own(target):
    assert "gpu" in json.dumps(render({"taints": "a:NoSchedule"}, target, base={"registerWithTaints": [GPU]}))


def test_gke_keeps_the_pools_other_signals_under_terraforms_names():
    own = {
        "eviction_soft": [{"nodefs_inodes_free": "4%", "pid_available": ""}],
        "eviction_soft_grace_period": [{"nodefs_inodes_free": "1m"}],
    }
    policy = {"kubelet": {"soft": "memory.available<1Gi", "soft_grace_period": "90s", "max_pod_grace_period": 60}}
    assert render(policy, "gke_terraform", base={"kubelet_config": own})["kubelet_config"] == {
        "eviction_soft": {"memory_available": "1Gi", "nodefs_inodes_free": "4%"},
        "eviction_soft_grace_period": {"memory_available": "90s", "nodefs_inodes_free": "1m"},
        "eviction_max_pod_grace_period_seconds": 60,
    }


def test_kubesprays_extra_fields_do_not_overrule_the_policy():
    result = render(HARD, "kubespray", base={"kubelet_config_extra_args": {"evictionHard": THRESHOLDS}})
    assert result == {"kubelet_config_extra_args": {"evictionHard": {**THRESHOLDS, "memory.available": "500Mi"}}}


def test_kubesprays_own_enforcement_and_cgroups_are_judged_with_the_policy():
    policy = {"kubelet": {"enforce_node_allocatable": "pods,kube-reserved"}}
    base = {"kubelet_enforce_node_allocatable": '""'}
    assert "[invalid_enforcement]" in refusal(policy, "kubespray", base=base)
    assert render(HARD, "kubespray", base=base) == render(HARD, "kubespray")
    result = render(policy, "kubespray", base={**base, "kube_reserved": True})
    assert result == {"kubelet_enforce_node_allocatable": "pods,kube-reserved"}


def test_eks_repeats_the_taints_of_an_earlier_node_config():
    base = {"kind": "NodeConfig", "spec": {"kubelet": {"config": {"registerWithTaints": [GPU]}}}}
    assert render(GC, "eks", base=base)["spec"]["kubelet"]["config"]["registerWithTaints"] == [GPU, OURS]


def test_karpenter_keeps_the_node_pools_taints_and_not_those_that_a_node_starts_with():
    def running(*keys):
        return {"kubeletconfig": {"registerWithTaints": [{"key": key, "effect": "NoExecute"} for key in keys]}}

    def taints(base):
        return render(GC, "karpenter", base=base)["NodePool"]["spec"]["template"]["spec"]["taints"]

    node_pool = {"kind": "NodePool", "spec": {"template": {"spec": {"taints": [GPU]}}}}
    assert taints(running("karpenter.sh/unregistered")) == [OURS]
    assert "[base_required]" in refusal(GC, "karpenter", base=running("starting"))
    assert taints([running("starting"), node_pool]) == [GPU, OURS]


@pytest.mark.parametrize("target", TARGETS)
def test_the_kubelets_defaults_are_no_reason_to_refuse(target):
    defaults = {
        "enforce_node_allocatable": ["pods"],
        "pressure_transition_period": "300s",
        "minimum_reclaim": "memory.available=0",
        "image_gc_high_threshold": 82,
    }
    assert "82" in json.dumps(render({"kubelet": defaults}, target, base={}))


@pytest.mark.parametrize(
    ("target", "same", "other", "options"),
    [
        ("gke", {"kube_reserved": "gke"}, {"kube_reserved": "aks"}, {}),
        ("aks_terraform", {"kube_reserved": "aks"}, {"system_reserved": "aks"}, {}),
        ("aks", {"kube_reserved": "memory=1210Mi"}, {"kube_reserved": "memory=1Gi"}, {"capacity": SIZE}),
        ("gke", {"hard": "memory.available<100Mi"}, {"hard": "imagefs.available<15%"}, {}),
        ("gke", {"kernel_memcg_notification": True}, {"kernel_memcg_notification": False}, {}),
        ("karpenter", {"kernel_memcg_notification": False}, {"kernel_memcg_notification": True}, {}),
        (
            "karpenter",
            {"pressure_transition_period": "1m"},
            {"pressure_transition_period": "5m"},
            {"base": {"evictionPressureTransitionPeriod": "60s"}},
        ),
    ],
)
def test_only_what_the_nodes_have_anyway_needs_no_place(target, same, other, options):
    taints = {"taints": "a:NoSchedule"}
    assert render({"kubelet": same, **taints}, target, **options) == render(taints, target, **options)
    assert "[unsupported_setting]" in refusal({"kubelet": other}, target, **options)


def test_a_value_of_the_nodes_that_the_target_cannot_hold_is_left_to_the_platform():
    running = {"kubeletconfig": {"kubeReserved": {"pid": "1000", "cpu": "1"}}}
    result = render({"kubelet": {"kube_reserved": "memory=1Gi"}}, "bottlerocket", base=running)
    assert result["settings"]["kubernetes"] == {"kube-reserved": {"cpu": "1", "memory": "1Gi"}}


def test_a_configz_gets_none_of_the_stock_values():
    assert "500Mi" in json.dumps(render(HARD, "eks", base={"kubeletconfig": {"reservedSystemCPUs": "0"}}))


@pytest.mark.parametrize(
    ("target", "base", "said"),
    [
        ("talos", {"machine": {"kubelet": "hunter2"}}, "kubelet must be a mapping"),
        ("talos", "machine:\n  token: hunter2: [\n", "base"),
        ("gke", [{"taints": []}, {"taints": []}], "Give only the pool's"),
        ("kubeadm", [{"maxPods": 1}, {"maxPods": 2}], "Give only one"),
        ("kubeadm", {"machine": {"token": "hunter2"}}, "no field of a KubeletConfiguration"),
        ("kubeadm", 3, "must be a mapping"),
    ],
)
def test_a_base_that_cannot_be_used_is_refused_without_its_secrets(target, base, said):
    message = refusal(GC, target, base=base)
    assert said in message
    assert "hunter2" not in message


class TestTalos:
    MACHINE = "version: v1alpha1\nmachine: {type: controlplane, token: secret}\n"
    DOCUMENTS = "---\napiVersion: v1alpha1\nkind: HostnameConfig\n---\napiVersion: v1alpha1\nkind: KubeletConfig\n"

    def test_the_patch_has_the_form_of_the_machine_configuration(self):
        policy = {"kubelet": {"system_reserved": "cpu=1"}}
        config = {"systemReserved": {"cpu": "1", "memory": "512Mi", "ephemeral-storage": "256Mi", "pid": "100"}}
        assert render(policy, "talos", base=self.MACHINE) == {"machine": {"kubelet": {"extraConfig": config}}}
        document = {"apiVersion": "v1alpha1", "kind": "KubeletConfig", "config": config}
        assert render(policy, "talos", base=self.MACHINE + self.DOCUMENTS) == document

    def test_a_list_gets_only_what_it_lacks(self):
        own = {"enforceNodeAllocatable": ["pods"], "registerWithTaints": [GPU], "systemReservedCgroup": "/system"}
        policy = {"kubelet": {"enforce_node_allocatable": "pods,system-reserved"}, "taints": [GPU, OURS]}
        assert render(policy, "talos", base={"kind": "KubeletConfig", "config": own})["config"] == {
            "enforceNodeAllocatable": ["system-reserved"],
            "registerWithTaints": [OURS],
        }

    def test_the_default_enforcement_is_not_written(self):
        assert "enforce" not in json.dumps(render({"kubelet": {"enforce_node_allocatable": "pods"}}, "talos"))

    @pytest.mark.parametrize(
        ("own", "policy"),
        [
            ({"enforceNodeAllocatable": ["pods"]}, {"kubelet": {"enforce_node_allocatable": "none"}}),
            ({"evictionMaxPodGracePeriod": 60}, {"kubelet": {"max_pod_grace_period": 0}}),
            ({"registerWithTaints": [GPU]}, {"taints": "gpu=no:NoSchedule"}),
        ],
    )
    def test_what_a_patch_cannot_take_back_is_refused(self, own, policy):
        assert "[unsupported_setting]" in refusal(policy, "talos", base={"kind": "KubeletConfig", "config": own})


def kubelet_config(name, suffix, labels, **spec):
    metadata = {"name": name, "annotations": {"machineconfiguration.openshift.io/mc-name-suffix": suffix}}
    spec["machineConfigPoolSelector"] = {"matchLabels": labels}
    return {"kind": "KubeletConfig", "metadata": metadata, "spec": spec}


class TestOpenShift:
    WORKERS = frozenset({(f"{POOL_LABEL}worker", "")})

    def spec(self, policy, base, **options):
        return render(policy, "openshift", base=base, **options)["spec"]

    @pytest.mark.parametrize("base", [None, ""])
    def test_nothing_displaces_a_kubelet_config_unseen(self, base):
        assert "[base_required]" in refusal(HARD, "openshift", base=base)

    def test_the_newest_kubelet_config_of_the_pool_is_repeated_but_not_an_earlier_result(self):
        own = {"maxPods": 500, "cpuManagerPolicy": "static"}
        labels = {**dict(self.WORKERS), "large": "yes"}
        items = [
            kubelet_config("eviction-policy-worker", "2", dict(self.WORKERS), kubeletConfig={"podsPerCore": 1}),
            kubelet_config("large", "1", {"large": "yes"}, kubeletConfig=own, logLevel=4),
            kubelet_config("old", "", dict(self.WORKERS), kubeletConfig={"podPidsLimit": 9}),
            kubelet_config("other", "3", {"infra": "yes"}, kubeletConfig={"maxPods": 7}),
        ]
        assert "[base_required]" in refusal(GC, "openshift", base=items)
        items.append({"kind": "MachineConfigPool", "metadata": {"name": "worker", "labels": labels}})
        spec = self.spec(GC, yaml.safe_dump({"kind": "List", "items": items}))
        assert spec["kubeletConfig"] == {**own, "imageGCHighThresholdPercent": 82, "registerWithTaints": [OURS]}
        assert spec["logLevel"] == 4
        assert "no MachineConfigPool named wroker" in refusal(GC, "openshift", base=items, pool="wroker")

    def test_a_result_that_a_newer_one_displaces_is_refused(self):
        names = ("eviction-policy-worker", "theirs")
        items = [kubelet_config(name, str(index), dict(self.WORKERS)) for index, name in enumerate(names, 1)]
        assert "Delete eviction-policy-worker" in refusal(HARD, "openshift", base=items)

    def test_of_a_configz_only_the_pools_own_settings_are_repeated(self):
        own = {"maxPods": 110, "cpuManagerPolicy": "static", "evictionMaxPodGracePeriod": 30}
        others = {"podPidsLimit": 4096, "syncFrequency": "1m0s", "providerID": "aws:///i-1", "cgroupDriver": "systemd"}
        running = {**own, **others, "featureGates": {"A": True}, "systemReserved": {"cpu": "500m", "memory": "2Gi"}}
        spec = self.spec({"kubelet": GC["kubelet"]}, {"kubeletconfig": running})
        assert spec["kubeletConfig"] == {**own, "imageGCHighThresholdPercent": 82}
        assert "autoSizingReserved" not in spec

    def test_of_a_kubelet_configuration_all_is_repeated_that_the_operator_takes(self):
        config = self.spec({"kubelet": GC["kubelet"]}, {"maxPods": 500, "clusterDomain": "c"})["kubeletConfig"]
        assert config == {"maxPods": 500, "imageGCHighThresholdPercent": 82}

    @pytest.mark.parametrize("base", [{}, {"kubeletconfig": {"maxPods": 250}}])
    @pytest.mark.parametrize("enforced", ["system-reserved", "system-reserved-compressible"])
    def test_enforcing_the_systems_reservation_names_its_cgroup(self, enforced, base):
        policy = {"kubelet": {"enforce_node_allocatable": ["pods", enforced]}}
        assert self.spec(policy, base)["kubeletConfig"]["systemReservedCgroup"] == "/system.slice"

    def test_reserved_cpus_go_without_the_cgroup(self):
        base = {"reservedSystemCPUs": "0-1", "enforceNodeAllocatable": ["pods", "system-reserved-compressible"]}
        config = self.spec(HARD, base)["kubeletConfig"]
        assert (config["reservedSystemCPUs"], config.get("systemReservedCgroup")) == ("0-1", None)
        for enforced, code in (("none", "unsupported_setting"), ("pods,system-reserved", "invalid_enforcement")):
            assert code in refusal({"kubelet": {"enforce_node_allocatable": enforced}}, "openshift", base=base)

    def test_one_amount_does_not_shrink_the_others_that_openshift_had_sized(self):
        policy = {"kubelet": {"system_reserved": "ephemeral-storage=5Gi"}}
        sized = {"cpu": "816m", "memory": "4Gi", "ephemeral-storage": "5Gi"}
        assert self.spec(policy, {}, capacity=SIZE)["kubeletConfig"]["systemReserved"] == sized
        assert "[capacity_required]" in refusal(policy, "openshift", base={})
        assert self.spec(policy, {}, version="1.33")["kubeletConfig"]["systemReserved"]["memory"] == "1Gi"
        automatic = kubelet_config("auto", "", dict(self.WORKERS), autoSizingReserved=True)
        assert self.spec(HARD, automatic)["autoSizingReserved"] is True
        spec = self.spec(policy, automatic, version="1.33", capacity=SIZE)
        assert (spec["autoSizingReserved"], spec["kubeletConfig"]["systemReserved"]) == (False, sized)
