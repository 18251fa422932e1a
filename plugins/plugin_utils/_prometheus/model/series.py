"""The kubelet's series as the Prometheus operator stores them: those of /metrics/cadvisor, with the label ``node``."""

from __future__ import annotations

WORKING_SET, RSS, CPU = (
    "container_memory_working_set_bytes",
    "container_memory_rss",
    "container_cpu_usage_seconds_total",
)
CAPACITY = "machine_memory_bytes"

ROOT = 'id="/"'
#: A pod's own cgroup. Its sandbox matches too, and holds less.
POD = 'container="", pod!=""'
#: The cgroup of all pods under either cgroup driver, at the top and under kind's cgroupRoot.
PODS_CGROUPS = ("/kubepods", "/kubepods.slice", "/kubelet/kubepods", "/kubelet.slice/kubelet-kubepods.slice")
_SLICES = ("system", "kubelet", "runtime", "podruntime", "kube")
_SERVICES = ("kubelet", "containerd", "crio", "docker", "k3s", "k3s-agent", "rke2-server", "rke2-agent")
#: Where distributions run the kubelet and the runtime. The kubelet exports only those that it knows as such.
KUBERNETES_CGROUPS = (
    *(f"/{parent}.slice/{name}.service" for parent in _SLICES for name in _SERVICES),
    "/podruntime/kubelet",
    "/podruntime/runtime",
)

SCRAPE_KUBELETS = (
    "It must scrape the kubelets' /metrics/cadvisor with the label node, and any labels that you give must match."
)
KEEP_CGROUPS = (
    "kube-prometheus-stack drops the cgroups that have no pod: remove the entry with sourceLabels [id, pod] from its "
    "value kubelet.serviceMonitor.cAdvisorMetricRelabelings."
)


def pods_cgroups(cgroup_root: str | None) -> tuple[str, ...]:
    """With those under a kubelet's own cgroupRoot. The runtime may choose the driver, so both names count."""
    parts = [*filter(None, (cgroup_root or "").split("/")), "kubepods"]
    names = [part.removesuffix(".slice").replace("-", "_") for part in parts]
    slices = "".join(f"/{'-'.join(names[: depth + 1])}.slice" for depth in range(len(names)))
    return (*PODS_CGROUPS, f"/{'/'.join(parts)}", slices)
