"""A policy in the form of each platform: all of it, with the platform's own values kept, or an error."""

import re

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from ansible_collections.headroom.eviction.plugins.filter import policy_render as plugin
from ansible_collections.headroom.eviction.plugins.filter.kubelet_review import kubelet_review
from ansible_collections.headroom.eviction.plugins.filter.policy_review import policy_review
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.fields import OPTIONS

render, TARGETS = plugin.policy_render, list(plugin.TARGETS)

SIZE = {"cpu": "8", "memory": "32Gi", "pods": "58"}
EVERYTHING = {
    "hard": "memory.available<500Mi",
    "soft": "memory.available<1.5Gi",
    "soft_grace_period": "memory.available=90s",
    "minimum_reclaim": "nodefs.available=5%",
    "max_pod_grace_period": 60,
    "pressure_transition_period": "2m",
    "kernel_memcg_notification": True,
    "enforce_node_allocatable": "none",
    "kube_reserved": "eks",
    "system_reserved": "memory=2Gi",
    "kube_reserved_cgroup": "/kube.slice",
    "system_reserved_cgroup": "/system.slice",
    "reserved_memory": "0:memory=1Gi",
    "image_gc_high_threshold": 82,
    "image_gc_low_threshold": 60,
}
POLICY = {"kubelet": {"hard": "memory.available<500Mi", "system_reserved": "memory=2Gi"}, "taints": "a=b:NoSchedule"}
HEADER = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
TAINTS = [{"key": "a", "value": "b", "effect": "NoSchedule"}]
OWN = {"evictionHard": {"memory.available": "500Mi"}, "systemReserved": {"memory": "2Gi"}, "registerWithTaints": TAINTS}
EKS_HARD = {"memory.available": "500Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"}
HARD = {**EKS_HARD, "imagefs.available": "15%", "imagefs.inodesFree": "5%"}
TALOS_RESERVED = {"cpu": "50m", "memory": "2Gi", "ephemeral-storage": "256Mi", "pid": "100"}
FORMS = {
    "kubelet": {**HEADER, **OWN},
    "kubeadm": {**HEADER, **OWN, "evictionHard": HARD},
    "kubespray": {"eviction_hard": HARD, "system_memory_reserved": "2Gi", "node_taints": ["a=b:NoSchedule"]},
    "k3s": {
        "kubelet-arg": [
            "eviction-hard=imagefs.available<5%,memory.available<500Mi,nodefs.available<5%",
            "system-reserved=memory=2Gi",
        ],
        "node-taint": ["a=b:NoSchedule"],
    },
    "eks": {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"kubelet": {"config": OWN}}},
    "karpenter": {
        "EC2NodeClass": {
            "apiVersion": "karpenter.k8s.aws/v1",
            "kind": "EC2NodeClass",
            "spec": {"kubelet": {"evictionHard": EKS_HARD, "systemReserved": {"memory": "2Gi"}}},
        },
        "NodePool": {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            "spec": {"template": {"spec": {"taints": TAINTS}}},
        },
    },
    "bottlerocket": {
        "settings": {
            "kubernetes": {
                "eviction-hard": HARD,
                "system-reserved": {"memory": "2Gi"},
                "node-taints": {"a": ["b:NoSchedule"]},
            }
        }
    },
    "talos": {"machine": {"kubelet": {"extraConfig": {**OWN, "evictionHard": HARD, "systemReserved": TALOS_RESERVED}}}},
    "openshift": {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "KubeletConfig",
        "metadata": {"name": "eviction-policy-worker"},
        "spec": {
            "machineConfigPoolSelector": {
                "matchLabels": {"pools.operator.machineconfiguration.openshift.io/worker": ""}
            },
            "autoSizingReserved": False,
            "kubeletConfig": {
                **OWN,
                "evictionHard": HARD,
                "systemReserved": {"cpu": "500m", "memory": "2Gi", "ephemeral-storage": "1Gi"},
            },
        },
    },
}


def refusal(policy, target, **options):
    with pytest.raises(AnsibleFilterError) as raised:
        render(policy, target, **options)
    return str(raised.value)


def left_out(target):
    """The settings that the error tells the user to leave out."""
    try:
        render({"kubelet": EVERYTHING}, target, capacity=SIZE, base={})
    except AnsibleFilterError as error:
        return yaml.safe_load(re.search(r"without=(\[.*?\])", str(error))[1])
    return []


@pytest.mark.parametrize("target", FORMS)
def test_the_form_keeps_what_the_platform_would_drop(target):
    assert render(POLICY, target, base={}) == FORMS[target]


def test_gke_and_aks_get_their_own_names():
    policy = {"kubelet": EVERYTHING, "taints": "a:PreferNoSchedule"}
    assert render(policy, "gke", without=left_out("gke")) == {
        "kubeletConfig": {
            "evictionSoft": {"memoryAvailable": "1572864Ki"},
            "evictionSoftGracePeriod": {"memoryAvailable": "90s"},
            "evictionMinimumReclaim": {"nodefsAvailable": "5%"},
            "evictionMaxPodGracePeriodSeconds": 60,
            "imageGcHighThresholdPercent": 82,
            "imageGcLowThresholdPercent": 60,
        },
        "taints": [{"key": "a", "effect": "PREFER_NO_SCHEDULE"}],
    }
    assert render(policy, "AKS", without=left_out("aks"))["properties"] == {
        "kubeletConfig": {"imageGcHighThreshold": 82, "imageGcLowThreshold": 60},
        "nodeTaints": ["a=:PreferNoSchedule"],
    }


@pytest.mark.parametrize("target", TARGETS)
def test_each_setting_is_either_refused_or_shows_in_the_result(target):
    assert EVERYTHING.keys() == OPTIONS.keys()
    policy, refused = {"kubelet": EVERYTHING, "taints": "a:NoSchedule"}, left_out(target)
    whole = render(policy, target, without=refused, capacity=SIZE, base={})
    assert render(policy, target, without=refused, capacity=SIZE, base={}, parts="kubelet") != whole
    anyway = {"kernel_memcg_notification"} if target.startswith("gke") else set()
    for option in EVERYTHING.keys() - {*refused, *anyway, "soft", "soft_grace_period"}:
        assert render(policy, target, without=[*refused, option], capacity=SIZE, base={}) != whole, option


@pytest.mark.parametrize("version", ["1.29", "1.31", "1.34"])
def test_the_kubelet_reads_a_drop_in_a_patched_file_and_flags_as_the_policy(version):
    policy, given = {"kubelet": EVERYTHING}, {"version": version, "capacity": SIZE}
    wanted = policy_review(policy, **given)["settings"]
    assert kubelet_review({}, dropins=[render(policy, "kubelet", **given)], **given)["settings"] == wanted
    assert kubelet_review(render(policy, "kubeadm", **given), **given)["settings"] == wanted
    flags = [f"--{flag}" for flag in render(policy, "k3s", **given)["kubelet-arg"]]
    k3s = plugin.TARGETS["k3s"].stock
    assert kubelet_review({}, flags=flags, **given)["settings"] == policy_review(policy, base=k3s, **given)["settings"]


def test_the_nodes_own_values_are_repeated_in_place_of_the_stock_ones():
    base = "evictionHard: {nodefs.available: 3%}\r\nregisterWithTaints: [{key: gpu, effect: NoSchedule}]\r\n"
    patch = render(POLICY, "kubeadm", base=base)
    assert patch["evictionHard"] == {"memory.available": "500Mi", "nodefs.available": "3%"}
    assert patch["registerWithTaints"] == [{"key": "gpu", "effect": "NoSchedule"}, *TAINTS]


@pytest.mark.parametrize(
    ("target", "options", "said"),
    [
        ("gke", {"hard": "memory.available<1Gi", "kube_reserved": "eks"}, "without=['hard', 'kube_reserved']"),
        ("gke", {"soft": "memory.available<5%"}, "kubelet.soft[memory.available]: a GKE node pool takes whole Ki"),
        ("gke", {"soft": "memory.available<17Gi"}, "half of the node's memory, not 17Gi"),
        ("gke", {"soft": "imagefs.available<12%"}, "from 15% to 50%, not 12%"),
        ("gke", {"minimum_reclaim": "nodefs.available=1Gi"}, "from 0% to 10%, not 1Gi"),
        ("gke", {"max_pod_grace_period": 301}, "from 0 to 300"),
        ("aks", {"soft": "memory.available<1Gi"}, "kubelet.soft: the stable API of an AKS agent pool has no"),
        ("karpenter", {"hard": "containerfs.available<5%"}, "knows only the signals"),
        ("karpenter", {"hard": "nodefs.available<5.125%"}, "two decimals"),
        ("karpenter", {"soft_grace_period": "pid.available=1m"}, "only together"),
        ("bottlerocket", {"kube_reserved": "pid=100"}, "kubelet.kube_reserved[pid]"),
        ("bottlerocket", {"hard": "nodefs.available<100%"}, "write 0%"),
        ("openshift", {"system_reserved": "pid=100"}, "kubelet.system_reserved[pid]"),
        ("openshift", {"system_reserved_cgroup": "/os.slice"}, "any other than /system.slice"),
    ],
)
def test_what_a_target_cannot_hold_is_named_with_the_reason(target, options, said):
    message = refusal({"kubelet": options}, target, capacity=SIZE)
    assert said in message
    assert "[unsupported_setting]" in message


@pytest.mark.parametrize("target", TARGETS)
def test_koordlet_has_to_be_left_out_in_so_many_words(target):
    policy = {"taints": "a:NoSchedule", "koordlet": {"mode": "api"}}
    assert "parts=['kubelet', 'taints']" in refusal(policy, target)
    rest = render(policy, target, parts=["kubelet", "taints"], base={})
    assert rest == render({"taints": "a:NoSchedule"}, target, base={})


@pytest.mark.parametrize(
    ("options", "given", "said"),
    [
        ({"kube_reserved": "gke"}, {}, "[capacity_required]"),
        ({"kube_reserved": "eks"}, {"capacity": {"cpu": 2, "memory": "4Gi"}}, "maxPods"),
        ({"kube_reserved": "memory=40Gi"}, {"capacity": SIZE}, "[reserved_above_capacity]"),
        ({"soft": "memory.available<1Gi"}, {}, "[soft_without_grace_period]"),
        ({"kube_reserved": "cpu=1"}, {"base": {"reservedSystemCPUs": "0"}}, "overrules it"),
        ({"kube_reserved": "cpu=1"}, {"base": {"spec": {}}}, "no field of a KubeletConfiguration"),
        ({"kube_reserved": "cpu=1"}, {"parts": "taints"}, "[nothing_to_render]"),
        ({"kube_reserved": "cpu=1"}, {"without": "hrad"}, "did you mean hard?"),
    ],
)
def test_nothing_is_rendered_that_would_not_work(options, given, said):
    assert said in refusal({"kubelet": options}, "talos", **given)


def test_a_malformed_taint_of_the_base_is_refused():
    assert "base.registerWithTaints" in refusal(POLICY, "talos", base={"registerWithTaints": ["gpu"]})


def test_the_documentation_lists_the_targets():
    assert yaml.safe_load(plugin.DOCUMENTATION)["options"]["target"]["choices"] == TARGETS
