"""Real pressure on a worker that shares its host: a threshold just under the live signal, and a hog that passes it.

The hog is critical, so the kubelet passes it over. The minimum reclaim is more than any eviction frees, so the kubelet
goes on through its whole ranking.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .._drills import manifests
from .._drills.hogs import Hog
from .._drills.model import pressure
from .._k8s import nodes, paths
from .._k8s.api import Object
from .._k8s.model import pods as facts
from .._k8s.waiting import Deadline, poll
from .._kubelet.model import ranking, signals
from .._kubelet.model.supply import supply_of
from .._kubelet.model.version import minor_of_node
from .._values.quantity import MEBIBYTE
from .._values.timestamps import epoch_seconds
from . import snapshot
from .lab import Lab, LabError

#: By what a test calls it, the signal and the hog that lowers it.
RESOURCES = {
    "memory": (signals.MEMORY, Hog("memory", 640 * MEBIBYTE)),
    "disk": (signals.NODEFS, Hog("disk", 2048 * MEBIBYTE)),
    "pid": (signals.PID, Hog("pids", 800)),
}
#: Where /stats/summary has each signal.
_PARTS = {signals.MEMORY: "memory", signals.NODEFS: "fs", signals.PID: "rlimit"}
HOG = "headroom-eviction-hog"
_MODULE = "headroom.eviction.kubelet_eviction"
#: These protect a service's availability, which a test is about to end anyway.
_ALLOWED = ("readiness_over_budget", "startup_probe_unproven")
#: A kubelet measures volumes once a minute.
_MEASURING_SECONDS = 180


class Pressure:
    """`pods` are the test's on that node."""

    def __init__(self, lab: Lab, node: str, namespace: str, resource: str, pods: Sequence[Object]) -> None:
        self._lab, self._node, self._namespace, self._pods = lab, node, namespace, pods
        self._signal, self._hog = RESOURCES[resource]

    def has_soft_threshold(self) -> bool:
        """Tell whether the node's own settings let pods stop gracefully for this signal."""
        own = (nodes.configz(self._lab.api, self._node).get("evictionSoft") or {}).get(self._signal)
        return own is not None and not signals.is_disabled(own)

    @contextmanager
    def applied(self, soft: bool, seconds: int) -> Iterator[list[ranking.Ranked]]:
        """Keep the node under pressure during the block, which gets each pod's figures from just before."""
        lab, node = self._lab, nodes.get_node(self._lab.api, self._node)
        lab.kubectl("cordon", self._node)  # A replacement has no figures yet, and would be evicted first.
        self._stage(node, soft, seconds + 2 * _MEASURING_SECONDS)
        summary = self._summary(self._covers_pods, "figures for some pods")
        own, rival, *_others = self._limits(node, summary)
        probe = manifests.Probe("hog", self._hog, grace=1, spec={"priorityClassName": "system-node-critical"})
        hog = manifests.pod(probe, HOG, node, lab.image, seconds, cpu=0)
        hog["metadata"]["annotations"][manifests.TARGET] = str(self._hog.units((own.distance + rival.distance) // 2))
        lab.api.create(paths.pods(self._namespace), hog)
        yield ranking.rank(self._signal, self._pods, summary, minor_of_node(node))
        lab.kubectl("-n", self._namespace, "delete", "pod", HOG, "--ignore-not-found")
        # A DaemonSet's pod comes back at once, and is evicted again up to the restart.
        lab.module(_MODULE, self._node, {"state": "no_trial", "allow": (*_ALLOWED, "pods_lost")})
        snapshot.await_relief(lab, self._node)
        if not node["spec"].get("unschedulable"):
            lab.kubectl("uncordon", self._node)

    def _stage(self, node: Object, soft: bool, seconds: int) -> None:
        """The kubelet takes a soft threshold without a grace period for a hard one, but keeps allocatable as it is."""
        now, part = int(time.time()), _PARTS[self._signal]
        summary = self._summary(lambda found: epoch_seconds(found["node"][part]["time"]) >= now, "fresh figures")
        settings = pressure.stage_soft(self._signal, self._limits(node, summary), self._hog.cap)
        settings["minimum_reclaim"] = {self._signal: str(signals.observe(summary)[self._signal].capacity)}
        if not soft:
            settings["soft_grace_period"] = {self._signal: "0s"}
        self._lab.module(_MODULE, self._node, {**settings, "revert_after": seconds, "allow": _ALLOWED})

    def _limits(self, node: Object, summary: Object) -> list[pressure.Limit]:
        config = nodes.configz(self._lab.api, self._node)
        return pressure.limits(self._signal, config, supply_of(node, config, summary))

    def _summary(self, is_good: Callable[[Object], bool], what: str) -> Object:
        def look() -> Object | None:
            summary = self._lab.stats(self._node)
            return summary if self._signal in signals.observe(summary) and is_good(summary) else None

        if found := poll(look, Deadline(_MEASURING_SECONDS), 1):
            return found
        raise LabError(f"After {_MEASURING_SECONDS} s, the kubelet of {self._node} still lacks {what}.")

    def _covers_pods(self, summary: Object) -> bool:
        """The kubelet would evict a pod without figures first. One that has crashed or finished will get none."""
        running = [
            pod for pod in self._lab.items("pods", self._namespace, fields=f"spec.nodeName={self._node}") if _runs(pod)
        ]
        if self._signal == signals.NODEFS and not all(_has_disk_figures(pod, summary) for pod in running):
            return False
        return all(each.usage for each in ranking.rank(self._signal, running, summary))


def _runs(pod: Object) -> bool:
    return not facts.is_leaving(pod) and any(
        "running" in each["state"] for each in facts.container_statuses(pod).values()
    )


def _has_disk_figures(pod: Object, summary: Object) -> bool:
    stats: Object = next((each for each in summary["pods"] if each["podRef"]["uid"] == pod["metadata"]["uid"]), {})
    # The kubelet sets up no volume that nothing mounts.
    mounted = {each["name"] for container in facts.containers(pod) for each in container.get("volumeMounts") or ()}
    volumes = mounted & {each["name"] for each in pod["spec"].get("volumes") or () if "emptyDir" in each}
    has_volumes = volumes <= {each["name"] for each in stats.get("volume") or ()}
    return has_volumes and all((each.get("rootfs") or {}).get("usedBytes") for each in stats.get("containers") or [{}])
