"""Each distribution's files and units, rebuilt around the lab's real kubelet.

No real k3s, RKE2, MicroK8s, k0s or nodeadm runs here: files/stand_in_launcher.py stands in for the first four,
and a `cp` at each start for the last.
"""

import json
from pathlib import Path

import pytest
import yaml
from support.lab import eventually
from support.node import CONFIG, TEST_UNIT_FILE

STAND_IN = "#!/usr/bin/python3\n" + (Path(__file__).parent / "files/stand_in_launcher.py").read_text()
BASE = "/etc/kubernetes/base.json"
ARGUMENTS = "/var/snap/microk8s/current/args/kubelet"
COPIED = "/etc/rancher/kubelet.yaml"
HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
DEFAULTS = {
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}
RANCHER = {"nodefs.available": "5%", "imagefs.available": "5%"}
ACCESS = "--kubeconfig=/etc/kubernetes/kubelet.conf $KUBELET_KUBEADM_ARGS"


def own_unit(node, *lines):
    """A kubelet.service that owes nothing to kubeadm's."""
    joined = node.shell('. /var/lib/kubelet/kubeadm-flags.env; printf %s "$KUBELET_KUBEADM_ARGS"')
    reset = ["[Service]", "EnvironmentFile=", f'Environment="KUBELET_KUBEADM_ARGS={joined}"', "ExecStart="]
    node.write(TEST_UNIT_FILE, "\n".join([*reset, *lines, ""]))
    return "kubelet"


def launcher(node, unit, command, more=""):
    program = f"/usr/local/bin/{command.split()[0]}"
    node.shell(f"install /dev/stdin {program}; systemctl stop kubelet", stdin=STAND_IN)
    node.write(
        f"/etc/systemd/system/{unit}.service", f"[Service]\nExecStart=/usr/local/bin/{command}\nRestart=always\n{more}"
    )
    return unit


def kubeadm_rpm(node):
    node.write("/etc/sysconfig/kubelet", "KUBELET_EXTRA_ARGS=--config-dir /etc/kubernetes/kubelet.conf.d\r\n")
    header = "\ufeff# ours\r\napiVersion: kubelet.config.k8s.io/v1beta1\r\nkind: KubeletConfiguration\r\n"
    node.write("/etc/kubernetes/kubelet.conf.d/10-site.conf", header + "evictionHard: {pid.available: '9'}\r\n")
    node.write(TEST_UNIT_FILE, "[Service]\nEnvironmentFile=-/etc/sysconfig/kubelet\n")
    return "kubelet", {**yaml.safe_load(node.read(CONFIG))["evictionHard"], "pid.available": "9"}


def kubespray(node):
    node.write(
        "/etc/kubernetes/kubelet.env", f'KUBE_LOG_LEVEL="--v=2"\nKUBELET_ARGS="--v=1 \\\n--config={BASE} \\\n "\n'
    )
    start = f"ExecStart=/usr/bin/kubelet \\\n\t\t$KUBE_LOG_LEVEL \\\n\t\t$KUBELET_ARGS {ACCESS}"
    return own_unit(node, "EnvironmentFile=-/etc/kubernetes/kubelet.env", start), DEFAULTS


def eks(node):
    hard = {"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"}
    node.write(BASE, json.dumps({**json.loads(node.read(BASE)), "evictionHard": hard}, indent=4))
    config = "/etc/kubernetes/kubelet/config.json"
    node.write("/etc/eks/kubelet/environment", f'NODEADM_KUBELET_ARGS="--config={config}"')
    lines = (
        "EnvironmentFile=/etc/eks/kubelet/environment",
        f"ExecStartPre=/usr/bin/install -D {BASE} {config}",
        f"ExecStart=/usr/bin/kubelet $NODEADM_KUBELET_ARGS {ACCESS}",
    )
    return own_unit(node, *lines), hard


def k3s_with_flags(node):
    node.write("/etc/kubernetes/old-release", "")
    arguments = json.dumps(["max-pods=100", "eviction-hard+=pid.available<9"])
    node.write("/etc/rancher/k3s/config.yaml", f"token: not-for-output\nkubelet-arg: {arguments}\n")
    return launcher(node, "k3s-agent", "k3s agent"), {**RANCHER, "pid.available": "9"}


def k3s_hardened(node):
    """Its own folders, the hardening guide's flag, and a config file that is copied at each start."""
    node.write(COPIED, HEAD + "evictionHard: {nodefs.available: 15%, pid.available: '9'}\n")
    arguments = ["streaming-connection-idle-timeout=5m", f"config={COPIED}"]
    settings = {"token": "not-for-output", "data-dir": "/var/lib/rancher/elsewhere", "kubelet-arg": arguments}
    node.write("/etc/rancher/own.yaml", json.dumps(settings, indent=2))
    unit = launcher(node, "k3s-agent", "k3s agent", "Environment=K3S_CONFIG_FILE=/etc/rancher/own.yaml\n")
    return unit, {**RANCHER, "nodefs.available": "15%", "pid.available": "9"}


def rke2(node):
    """As the real one does, the unit takes containerd down with it."""
    node.write("/etc/rancher/rke2/config.yaml", "token: not-for-output\n")
    return launcher(node, "rke2-agent", "rke2 agent", "ExecStopPost=/bin/systemctl restart containerd\n"), RANCHER


def microk8s(node):
    node.write("/snap/microk8s/current/meta/snap.yaml", "version: " + node.shell("kubelet --version").split()[1])
    hard = '--eviction-hard="memory.available<100Mi,nodefs.available<1Gi,imagefs.available<1Gi"'
    node.write("/var/snap/microk8s/current/args/base.json", node.read(BASE))
    node.write(ARGUMENTS, f"# ours\n--config=${{SNAP_DATA}}/args/base.json\n{hard}\n--read-only-port 0\n")
    return launcher(node, "snap.microk8s.daemon-kubelite", "kubelite"), dict.fromkeys(RANCHER, "1Gi")


def k0s(node):
    return launcher(node, "k0sworker", "k0s worker --kubelet-extra-args=--max-pods=100\\x20--v=1"), DEFAULTS


def wrapper(node):
    """An operator's own unit and script, with a config file in YAML as an editor on Windows saves it."""
    text = "\ufeff# ours\n" + yaml.safe_dump(json.loads(node.read(BASE))) + "maxPods:   100  # few\n"
    node.write(BASE, text.replace("\n", "\r\n"))
    return launcher(node, "node-agent", "start-node"), DEFAULTS


#: Each with a file of the operator's, and a line that the running kubelet would not have read there.
LAYOUTS = [
    (kubeadm_rpm, "kubeadm", "/etc/kubernetes/kubelet.conf.d/10-site.conf", "maxPods: 7"),
    (kubespray, "kubespray", "/etc/kubernetes/kubelet.env", "KUBE_LOG_LEVEL=--max-pods=7"),
    (eks, "eks", "/etc/eks/kubelet/environment", "\nGOMAXPROCS=7"),
    (k3s_with_flags, "k3s", "/etc/rancher/k3s/config.yaml", "snapshotter: native"),
    (k3s_hardened, "k3s", COPIED, "maxPods: 7"),
    (rke2, "rke2", "/etc/rancher/rke2/config.yaml", 'kubelet-arg: ["max-pods=7"]'),
    (microk8s, "microk8s", ARGUMENTS, "--max-pods=7"),
    (k0s, "k0s", "/etc/systemd/system/k0sworker.service", "Environment=GOMAXPROCS=7"),
    (wrapper, "wrapper", BASE, "podPidsLimit: 7000"),
]
#: One for each way in which settings are written: a drop-in, a distribution's own file, flags and the config file.
FAMILIES = (eks, k3s_with_flags, microk8s, wrapper)
CASES = [
    pytest.param(*row, id=row[0].__name__, marks=() if row[0] in FAMILIES else pytest.mark.soak) for row in LAYOUTS
]


@pytest.mark.parametrize(("build", "layout", "path", "edit"), CASES)
def test_a_setting_takes_effect_survives_a_restart_and_goes_without_trace(kubelet, host, build, layout, path, edit):
    stock = yaml.safe_load(kubelet.read(CONFIG))
    kubelet.write(
        BASE, json.dumps({key: item for key, item in stock.items() if not key.startswith(("evict", "imageGC"))})
    )
    unit, others = build(kubelet)
    where = {"service": unit} if layout == "wrapper" else {}
    try:
        kubelet.restart(unit)
        before = kubelet.configz(), kubelet.files()

        result = kubelet.must_set(hard="memory.available<400Mi", **where)
        assert result["layout"] == layout
        assert "not-for-output" not in json.dumps(result)
        text = host.file(path).content_string
        kubelet.write(path, f"{text}{edit}\n")
        assert "whatever" not in kubelet.refuse("unapplied_changes", hard="memory.available<500Mi", **where)
        kubelet.write(path, text)

        kubelet.restart(unit)
        assert kubelet.configz() == {**before[0], "evictionHard": {**others, "memory.available": "400Mi"}}
        assert not kubelet.must_set(hard="memory.available<400Mi", **where)["changed"]

        kubelet.must_set(state="absent", **where)
        assert kubelet.configz() == before[0]
        assert host.service(unit).is_running
        eventually(lambda: kubelet.files() == before[1])
    finally:
        kubelet.shell(f"systemctl stop {unit}; rm -rf /snap /var/lib/rancher /run/k0s /etc/eks")
