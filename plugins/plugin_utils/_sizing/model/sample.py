"""What was read of one node over the sampling period."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple, TypedDict

from ..._history.model.history import Eviction
from ..._history.model.records import MEMORY, STORAGE
from ..._k8s.model.pods import Pod
from ..._kubelet.model import admission, signals
from ..._kubelet.model.allocatable import read_capacity
from ..._kubelet.model.machine import Machine, machine_of
from ..._kubelet.model.review import Review, review_configz
from ..._kubelet.model.signals import Observation
from ..._kubelet.model.supply import supply_on
from ..._kubelet.model.version import minor_of
from ..._policy.model.document import Policy
from ..._prometheus.model.period import Coverage
from ..._values.errors import EvictionError
from ..._values.timestamps import epoch_seconds

Fields = Mapping[str, Any]


class Daemon(TypedDict):
    """A cgroup outside the pods. ``kubernetes`` if the kubelet or the container runtime is in it."""

    path: str
    kubernetes: bool
    #: Its working set, and the part of that which the kernel can take back.
    used: int
    cache: int
    peak: int


class HostReading(TypedDict):
    cgroups: list[Daemon]
    #: Shared memory and files in tmpfs, outside the pods.
    shared: int
    host: dict[str, Any]


class Use(NamedTuple):
    """One cgroup at one moment of the node's clock: its working set, and its CPU time so far in nanoseconds."""

    time: float
    memory: int
    cpu: int | None
    #: Without page cache or the kernel's memory. The working set stands in where the kubelet does not tell.
    anonymous: int


class Reading(NamedTuple):
    """One /stats/summary. ``kubernetes`` has the kubelet and the runtime, as far as the kubelet knows their cgroups."""

    node: Use
    pods: Use
    kubernetes: tuple[Use, ...] = ()


class Figures(NamedTuple):
    """What a period comes to, from the readings or from Prometheus. Memory is anonymous, in bytes, unless said."""

    readings: int
    seconds: int
    #: The kubelet with the runtime: as a rule, their working set as a rule, and at their peak.
    kube: int
    kube_working_set: int
    kube_peak: int
    #: All else outside the pods.
    system: int
    system_peak: int
    #: That of all daemons, as a rule.
    daemons_working_set: int
    pods: int
    pods_working_set_peak: int
    #: The daemons' millicores. None if there are no two readings to take them from.
    cpu: int | None
    #: Bytes a second: the fastest, and the fastest that was not a single event.
    growth: int
    repeated_growth: int


class Recorded(NamedTuple):
    """What Prometheus has of a node."""

    figures: Figures
    coverage: Coverage


@dataclass(frozen=True)
class Terminations:
    """How many terminations of each kind the history holds for a node."""

    oom_kills: int = 0
    #: Whether one of those came since the kubelet started, and so under the present policy.
    beaten: bool = False
    memory_evictions: int = 0
    disk_evictions: int = 0
    #: Whether the history could not be read.
    unknown: bool = False


@dataclass
class Sample:
    """``pods`` is None if they could not be listed."""

    name: str
    node: Fields
    present: Review
    machine: Machine
    #: The signals at the start of the period, with the level at which each one's supply ends.
    supply: Mapping[str, Observation]
    readings: list[Reading]
    #: When the kubelet started, or 0 if it does not say.
    started: float
    daemons: Sequence[Daemon] | None = None
    pods: Sequence[Pod] | None = None
    terminations: Terminations = field(default_factory=Terminations)
    shared_memory: int = 0
    #: The host's present policy, which may not have been applied yet.
    policy: Policy = field(default_factory=Policy)
    #: The kubelet's cgroupRoot.
    cgroup_root: str | None = None
    #: Where this is given, it counts in place of the readings.
    recorded: Recorded | None = None

    @property
    def settings(self) -> Fields:
        return self.present.settings

    @cached_property
    def intended(self) -> Fields:
        """The settings with the host's policy laid over them."""
        stated = self.policy.kubelet_settings(self.capacity)
        return review_configz(self.version, self.settings, self.capacity, stated).settings if stated else self.settings

    @property
    def version(self) -> str:
        return str(self.node["status"]["nodeInfo"]["kubeletVersion"])

    @property
    def minor(self) -> int:
        return minor_of(self.version)

    @property
    def capacity(self) -> Fields:
        found: Fields = self.node["status"]["capacity"]
        return found

    @cached_property
    def amounts(self) -> dict[str, Fraction]:
        return read_capacity(self.capacity)

    @property
    def memory(self) -> int:
        """The capacity without the huge pages, which no ordinary request can have."""
        pages = sum(size for name, size in self.amounts.items() if name.startswith("hugepages-"))
        return int(self.amounts["memory"] - pages)

    @cached_property
    def requested(self) -> dict[str, int]:
        return admission.total_requests(self.pods or ())


def sample_of(node: Fields, configz: Fields, summary: Fields, host: HostReading | None = None) -> Sample:
    """Start a sample from a node's first answers, or fail if they leave nothing to size by."""
    name, status = node["metadata"]["name"], node.get("status") or {}
    info, capacity = status.get("nodeInfo") or {}, status.get("capacity") or {}
    if info.get("operatingSystem", "linux") != "linux":
        raise EvictionError("not_measurable", f"Node {name} does not run Linux.")
    amounts, observed = read_capacity(capacity), signals.observe(summary)
    if not (amounts.get("cpu") and amounts.get("memory") and signals.MEMORY in observed):
        raise EvictionError("not_measurable", f"Node {name} reports no capacity, or no figures for its memory.")
    present = review_configz(info.get("kubeletVersion", ""), configz, capacity)
    machine = machine_of(node, configz, summary, host["host"] if host else None)
    readings = [reading_of(summary, present.settings)]
    supply = supply_on(machine, configz, observed)
    starts = {each.get("name"): each.get("startTime") for each in summary["node"].get("systemContainers") or ()}
    started = epoch_seconds(starts["kubelet"]) if starts.get("kubelet") else 0
    daemons, shared = (host["cgroups"], host.get("shared", 0)) if host else (None, 0)
    root = configz.get("cgroupRoot")
    return Sample(
        name, node, present, machine, supply, readings, started, daemons, shared_memory=shared, cgroup_root=root
    )


def count_terminations(terminations: Sequence[Eviction], started: float) -> Terminations:
    """A container at its own limit, a pod over its own storage or a staged threshold says nothing of the size."""
    kills = [epoch_seconds(each["time"]) for each in terminations if each["cause"] == "oom_node"]
    short_of = [each["resource"] for each in terminations if each["cause"] == "node_pressure" and not each["drill"]]
    return Terminations(
        oom_kills=len(kills),
        beaten=any(moment >= started for moment in kills),
        memory_evictions=short_of.count(MEMORY),
        disk_evictions=short_of.count(STORAGE),
    )


def reading_of(summary: Fields, settings: Fields) -> Reading:
    """Without cgroupsPerQOS the kubelet gives the root cgroup for that of the pods, so they are added up."""
    stats = summary["node"]
    # Some kernels keep no statistics for the root cgroup, and the kubelet then reports its rssBytes as 0.
    use_of = partial(_use, has_rss=bool((stats.get("memory") or {}).get("rssBytes")))
    whole = use_of(stats)
    if whole is None:
        raise EvictionError("not_measurable", "The kubelet's summary has no figures for the node's memory.")
    parts = {each.get("name"): use_of(each) for each in stats.get("systemContainers") or ()}
    pods = parts.get("pods") if settings["cgroupsPerQOS"] else None
    if pods is None:
        uses = list(filter(None, map(use_of, summary.get("pods") or ())))
        pods = Use(whole.time, sum(use.memory for use in uses), None, sum(use.anonymous for use in uses))
    # Where the two share a cgroup, the summary lists it twice.
    own = dict.fromkeys(use for name in ("kubelet", "runtime") if (use := parts.get(name)))
    return Reading(whole, pods, tuple(own))


def _use(stats: Fields, has_rss: bool) -> Use | None:
    memory = stats.get("memory") or {}
    if memory.get("workingSetBytes") is None or not memory.get("time"):
        return None
    cpu = (stats.get("cpu") or {}).get("usageCoreNanoSeconds")
    used = int(memory["workingSetBytes"])
    anonymous = int(memory.get("rssBytes", used)) if has_rss else used
    return Use(epoch_seconds(memory["time"]), used, None if cpu is None else int(cpu), anonymous)
