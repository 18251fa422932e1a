"""A stand-in for what a node of known daemons and growth answers while it is sampled."""

from dataclasses import dataclass, field
from datetime import datetime, timezone

from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import Inputs, review
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.model.recommendation import recommend
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.model.sample import reading_of, sample_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._sizing.model.values import Goal
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import whole_units

MI, GI = 2**20, 2**30
DISK = 100 * GI
STARTED = "2026-01-02T00:00:00Z"


@dataclass
class SizedNode:
    """Amounts are bytes. The pods' memory follows `pods`, one entry every ten seconds."""

    name: str = "n"
    memory: int = 8 * GI
    cpu: int = 4
    version: str = "v1.34.3"
    kube: int = 150 * MI
    system: int = 250 * MI
    millicores: int = 200
    huge_pages: int = 0
    pods: tuple = (2 * GI,) * 61
    config: dict = field(default_factory=dict)
    labels: dict = field(default_factory=dict)
    #: What the kernel keeps. With it, the host counts as read.
    kernel: int | None = None
    #: How much more the largest of the system's daemons once used.
    spike: int = 0
    #: Active page cache outside the pods, on top of the daemons' own memory.
    cache: int = 0
    #: The same within the cgroup of the system's daemon, which only the host tells.
    own_cache: int = 0
    #: The pods' slab, which is in their working set and, as on cgroup v2, not in the root's.
    slab: int = 0
    #: Files in tmpfs outside the pods.
    shared: int = 0

    @property
    def capacity(self):
        sizes = {"cpu": self.cpu, "memory": self.memory, "ephemeral-storage": DISK, "hugepages-2Mi": self.huge_pages}
        return {name: str(size) for name, size in {**sizes, "pods": 110}.items()}

    def node(self):
        status = {"capacity": self.capacity, "nodeInfo": {"kubeletVersion": self.version}}
        return {"metadata": {"name": self.name, "labels": self.labels}, "spec": {}, "status": status}

    def configz(self):
        config = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", **self.config}
        judged = review(Inputs(self.version, config), self.capacity)
        judged.require_start()
        return judged.settings

    def summary(self, index=0):
        def stats(held, millicores, more=0):
            time = datetime.fromtimestamp(1_800_000_000 + 10 * index, timezone.utc).strftime("%FT%TZ")
            used = held + more
            memory = {"time": time, "workingSetBytes": used, "rssBytes": held, "availableBytes": self.memory - used}
            return {"memory": memory, "cpu": {"usageCoreNanoSeconds": millicores * index * 10**7}}

        pods, disk = self.pods[index], {"availableBytes": DISK // 2, "capacityBytes": DISK}
        kubelet = {"name": "kubelet", "startTime": STARTED, **stats(self.kube, 0)}
        parts = [{"name": "pods", **stats(pods, 500, self.slab)}, kubelet]
        whole = stats(pods + self.kube + self.system, 500 + self.millicores, self.cache + self.own_cache + self.shared)
        return {"node": {**whole, "systemContainers": parts, "fs": disk, "runtime": {"imageFs": disk}}}

    def host(self):
        if self.kernel is None:
            return None
        used = self.system + self.own_cache
        agent = {"used": used, "cache": self.own_cache, "peak": used + self.spike}
        cgroups = [
            {"path": "/kubelet.service", "kubernetes": True, "used": self.kube, "cache": 0, "peak": self.kube},
            {"path": "/agent.service", "kubernetes": False, **agent},
        ]
        kernel = {"unreclaimable": self.kernel, "min_free": 0, "active_cache": self.cache + self.own_cache}
        return {"cgroups": cgroups, "shared": self.shared, "host": {"cgroup_version": 2, "kernel_memory": kernel}}

    def sample(self, **more):
        sample = sample_of(self.node(), self.configz(), self.summary(), self.host())
        sample.readings += [reading_of(self.summary(index), sample.settings) for index in range(1, len(self.pods))]
        vars(sample).update({"pods": [], **more})
        return sample


def sized(*nodes, **goal):
    return recommend("pool", [each.sample() if isinstance(each, SizedNode) else each for each in nodes], Goal(**goal))


def memory_of(result):
    """The threshold and the two reservations."""
    kubelet = result["policy"]["kubelet"]
    reserved = (kubelet[name]["memory"] for name in ("kube_reserved", "system_reserved"))
    return tuple(map(whole_units, (kubelet["hard"]["memory.available"], *reserved)))


def codes(result):
    return [each["code"] for each in result["findings"]]
