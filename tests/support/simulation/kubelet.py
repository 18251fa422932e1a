"""A stand-in for the kubelet process: it starts or exits, reports its node, admits the pods and mounts for them again.

It follows pkg/kubelet/cm/container_manager_linux.go, cm/node_container_manager_linux.go and lifecycle/predicate.go.
The order of events is that of a real kubelet, which answers /configz before its last checks. It never evicts.
"""

import json

from support.simulation import kubelet_config
from support.simulation.kubelet_config import Fatal, quantity, threshold

CAPACITY = {"cpu": 4, "memory": 24 * 2**30, "ephemeral-storage": 250 * 2**30}
_SIGNALS = {"memory": "memory.available", "ephemeral-storage": "nodefs.available"}


class Kubelet:
    def __init__(self, machine, process):
        self.machine, self.process, self.cluster = machine, process, machine.cluster
        self.version = machine.disk.read(process.arguments[0]).strip()
        self.config, self.serving, self.ready = None, False, False
        self.unmounted = 0
        self._stages(
            (0.1, self._configure),
            (0.5 + machine.slow_start, self._serve),
            (0.3, self._start_managers),
            (0.3, self._report),
            (0.4, self._admit_again),
        )

    def _stages(self, first, *later):
        def proceed():
            if self.process.alive:
                try:
                    first[1]()
                except Fatal as error:
                    self.process.unit.say(f'E0101 00:00:00.000000 run.go:72] "command failed" err="{error}"')
                    self.process.exit(1)
                if later:
                    self._stages(*later)

        self.machine.clock.after(first[0], proceed)

    def _configure(self):
        flags = kubelet_config.parse_flags(self.process.arguments[1:])
        self.config = kubelet_config.load(self.machine.disk, int(self.version.split(".")[1]), flags)
        if self.config["failSwapOn"] and len(self.machine.disk.read("/proc/swaps").splitlines()) > 1:
            raise Fatal("failed to run Kubelet: running with swap on is not supported, please disable swap")

    def _serve(self):
        self.serving = True

    def _start_managers(self):
        disk, config = self.machine.disk, self.config
        if min(self.allocatable().values()) < 0:
            raise Fatal("Failed to start ContainerManager: invalid Node Allocatable configuration")
        if json.loads(disk.read("/var/lib/kubelet/cpu_manager_state"))["policyName"] != config["cpuManagerPolicy"]:
            raise Fatal("start cpu manager error: configured policy differs from state checkpoint policy")
        for kind in ("kube", "system"):
            if f"{kind}-reserved" in config["enforceNodeAllocatable"]:
                folder = "/sys/fs/cgroup" + config[f"{kind}ReservedCgroup"]
                if not disk.names(folder):
                    raise Fatal(f"Failed to start ContainerManager: cgroup {folder} has some missing paths")
                for resource, name in (("memory", "memory.max"), ("pid", "pids.max")):
                    if amount := config.get(f"{kind}Reserved", {}).get(resource):
                        disk.write(f"{folder}/{name}", f"{int(quantity(amount))}\n")
        if reason := self.machine.refuses(config):
            raise Fatal(reason)

    def allocatable(self):
        left = {}
        for resource, capacity in CAPACITY.items():
            held = (self.config.get(field, {}).get(resource, "0") for field in ("kubeReserved", "systemReserved"))
            hard = threshold(self.config.get("evictionHard", {}).get(_SIGNALS.get(resource)), capacity)
            left[resource] = capacity - sum(map(quantity, held)) - hard
        return left

    def _report(self):
        self.cluster.report(self.version, self.allocatable(), self.config["maxPods"])

    def _admit_again(self):
        """Oldest first, each against those before it."""
        admitted = []
        for pod in self.cluster.running_pods():
            if self.admit(pod, admitted):
                admitted.append(pod)
                self._mount(pod)
        self.ready = True

    def _mount(self, pod):
        for volume in pod["spec"].get("volumes", ()):
            if "configMap" in volume and volume["configMap"]["name"] not in self.cluster.config_maps:
                self.unmounted += 1
                self.cluster.report_failed_mount(pod, volume)

    def admit(self, pod, others):
        labels, spec = self.cluster.node["metadata"]["labels"], pod["spec"]
        short = [name for name, left in self.allocatable().items() if _requested([pod, *others], name) > left]
        if short or len(others) >= self.config["maxPods"]:
            self.cluster.reject(pod, f"OutOf{[*short, 'pods'][0]}")
        elif not spec.get("nodeSelector", {}).items() <= labels.items() or not _has_affinity(spec, labels):
            self.cluster.reject(pod, "NodeAffinity")
        elif self.cluster.drivers.get(pod["metadata"]["uid"]) != self.config["cgroupDriver"]:
            # Its cgroup is not where this driver looks, so the pod starts anew.
            self.cluster.start_containers(pod, self.config["cgroupDriver"])
        return pod["status"]["phase"] == "Running"


def _requested(pods, resource):
    containers = [container for pod in pods for container in pod["spec"]["containers"]]
    return sum(quantity(each["resources"].get("requests", {}).get(resource, "0")) for each in containers)


def _has_affinity(spec, labels):
    """The tests use only the operator In."""
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")
    return not required or any(
        all(labels.get(each["key"]) in each["values"] for each in term["matchExpressions"])
        for term in required["nodeSelectorTerms"]
    )
