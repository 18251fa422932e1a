"""The files that a simulated node starts with: those of a kubeadm worker, in four common variants."""

from support.simulation.cluster import MACHINE_ID, MEMORY_IN_USE, PIDS, PODS
from support.simulation.kubelet import CAPACITY

CONFIG, FLAGS, BINARY = "/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeadm-flags.env", "/usr/bin/kubelet"
#: As in the lab; with the kubelet's implicit thresholds; with a --config-dir of its own; too old for drop-ins.
IMAGES = ("kind", "kubeadm", "config_dir", "old")

_UNIT = "[Service]\nExecStart=/usr/bin/kubelet\nRestart=always\nRestartSec=1\nSlice=kubelet.slice\n"
_KUBEADM = """\
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
--kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
"""
_KUBECONFIG = """\
clusters:
- cluster:
    certificate-authority: /etc/kubernetes/pki/ca.crt
    server: https://api.simulated.invalid
users:
- user:
    client-certificate: /var/lib/kubelet/pki/kubelet-client-current.pem
    client-key: /var/lib/kubelet/pki/kubelet-client-current.pem
"""
_HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\n"
_CONFIG = """\
authentication:
  webhook:
    cacheTTL: 0s
    enabled: true
cgroupDriver: systemd
clusterDNS:
- 10.96.0.10
clusterDomain: cluster.local
{thresholds}evictionPressureTransitionPeriod: 0s
healthzPort: 10248
kind: KubeletConfiguration
memorySwap: {{}}
rotateCertificates: true
staticPodPath: /etc/kubernetes/manifests
syncFrequency: 0s
"""
_KIND = "evictionHard:\n  imagefs.available: 0%\n  nodefs.available: 0%\n  nodefs.inodesFree: 0%\n"
_KERNEL = {
    "kernel/pid_max": PIDS,
    "kernel/threads-max": PIDS,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/random/boot_id": "5a81fde2-3e15-4a34-9558-c97016a33bc1",
}


def _cgroup(folder, used):
    files = {
        "cgroup.controllers": "cpuset cpu io memory hugetlb pids",
        "memory.stat": f"anon {used}\nfile 0\ninactive_file 0",
        "memory.current": used,
        "memory.max": "max",
        "cpu.weight": 100,
        "pids.current": 40,
        "pids.max": "max",
    }
    return {f"/sys/fs/cgroup{folder}/{name}": f"{value}\n" for name, value in files.items()}


def install(machine, image):
    own_folder = " --config-dir=/etc/kubernetes/kubelet.conf.d" if image == "config_dir" else ""
    files = {
        BINARY: "v1.29.4\n" if image == "old" else "v1.34.3\n",
        CONFIG: _HEAD + _CONFIG.format(thresholds=_KIND if image in ("kind", "old") else ""),
        FLAGS: f'KUBELET_KUBEADM_ARGS="--node-ip=10.89.0.3 --node-labels={own_folder}"\n',
        "/usr/lib/systemd/system/kubelet.service": _UNIT,
        "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": _KUBEADM,
        "/etc/systemd/system/multi-user.target.wants/kubelet.service": _UNIT,
        "/etc/kubernetes/kubelet.conf": _KUBECONFIG,
        "/etc/machine-id": f"{MACHINE_ID}\n",
        "/var/lib/kubelet/cpu_manager_state": '{"policyName":"none","defaultCpuSet":"","checksum":1353318690}',
        "/var/lib/kubelet/memory_manager_state": '{"policyName":"None","machineState":{},"checksum":4236770233}',
        "/proc/meminfo": f"MemTotal:       {CAPACITY['memory'] // 1024} kB\n",
        "/proc/loadavg": "0.10 0.10 0.10 1/500 99\n",
        "/proc/swaps": "Filename\tType\tSize\tUsed\tPriority\n",
        **{f"/proc/sys/{name}": f"{value}\n" for name, value in _KERNEL.items()},
        **_cgroup("", MEMORY_IN_USE),
        **_cgroup("/system.slice", 200 * 2**20),
        **_cgroup("/kubelet.slice", 60 * 2**20),
        **_cgroup("/kubepods.slice", 2**20),
    }
    if own_folder:
        files["/etc/kubernetes/kubelet.conf.d/10-site.conf"] = f"{_HEAD}kind: KubeletConfiguration\neventBurst: 80\n"
    for path, text in files.items():
        machine.disk.write(path, text)
    for folder in ("/etc/default", "/etc/kubernetes/manifests", "/run", "/tmp", PODS):
        machine.disk.make_folder(folder)
    machine.disk.generated["/proc/uptime"] = lambda: f"{machine.clock.uptime:.2f} 0.00\n"
