"""What policy_render writes gives a real kubelet the configuration that playbook configure does."""

import pytest
from support.node import Node

POLICY = """\
kubelet:
  hard: {memory.available: 300 MiB}
  evictionSoft: {memory.available: 400Mi}
  soft_grace_period: 90
  minimum_reclaim: nodefs.available=1%
  max_pod_grace_period: 60
  pressure_transition_period: 2m
  kube_reserved: eks
  system_reserved: {memory: 256Mi}
taints: [pool=batch:NoSchedule]
"""
#: The same settings in the role's variables, so that the two sides share no reader.
VARIABLES = {
    "kubelet_hard": "memory.available<300Mi",
    "kubelet_soft": "memory.available<400Mi",
    "kubelet_soft_grace_period": "90s",
    "kubelet_minimum_reclaim": "nodefs.available=1%",
    "kubelet_max_pod_grace_period": 60,
    "kubelet_pressure_transition_period": "120s",
    "kubelet_kube_reserved": "{{ size | headroom.eviction.reservation('eks', size.pods) }}",
    "kubelet_system_reserved": "memory=256Mi",
}
FOLDER = "/etc/kubernetes/rendered"
#: By target, the name of the file and the command that makes the node use it.
ROUTES = {
    "kubelet": ("50-policy.conf", f"echo KUBELET_EXTRA_ARGS=--config-dir={FOLDER} >> /etc/default/kubelet"),
    "kubeadm": ("kubeletconfiguration.yaml", f"kubeadm upgrade node phase kubelet-config --patches {FOLDER}"),
}


@pytest.fixture(scope="module")
def size(lab):
    return lab.get("nodes", lab.workers[0])["status"]["capacity"]


@pytest.fixture(scope="module")
def configured(lab, play, size):
    """The first worker's /configz after playbook configure. The worker is put back afterwards."""
    with Node(lab, play, lab.workers[0]).restored() as node:
        run = play.playbook(
            "headroom.eviction.configure", {"eviction_hosts": node.name, "size": size, "eviction_soak": 0, **VARIABLES}
        )
        assert run.ok, run.output
        return node.configz()


@pytest.fixture(scope="module")
def rendered(lab, play, size, tmp_path_factory):
    """A folder with a file for each target, written as the manual shows it."""
    folder = tmp_path_factory.mktemp("rendered")
    content = "{{ text | headroom.eviction.policy_render(item, capacity=size, base=base) | to_nice_yaml }}"
    task = {"ansible.builtin.copy": {"content": content, "dest": f"{folder}/{{{{ item }}}}"}, "loop": list(ROUTES)}
    base = lab.get("configmaps", "kubelet-config", "kube-system")["data"]["kubelet"]
    plays = [{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]
    run = play.playbook(plays, {"text": POLICY, "size": size, "base": base})
    assert run.ok, run.output
    return folder


@pytest.mark.parametrize("target", ROUTES)
def test_the_rendered_policy_gives_the_configz_of_configure(configured, rendered, kubelet, target):
    assert kubelet.configz() != configured
    name, command = ROUTES[target]
    kubelet.write(f"{FOLDER}/{name}", (rendered / target).read_text())
    kubelet.shell(command)
    kubelet.restart()
    running = kubelet.configz()
    assert running.pop("registerWithTaints") == [{"key": "pool", "value": "batch", "effect": "NoSchedule"}]
    assert running == configured
