"""A lab worker in the hands of one test."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from .._drills.model.workload import names
from .._k8s import nodes
from .._k8s.api import Object
from .._k8s.model import pods as facts
from .._k8s.model import tolerations
from .._k8s.waiting import Deadline, poll
from .._kubelet.model.signals import describe_amount
from .._values import lenient
from .deployment import READY_SECONDS, Deployment
from .documents import Source, read_manifests, read_policy
from .lab import Lab, LabError
from .model.terminations import Terminations
from .observer import Observer
from .pressure import RESOURCES, Pressure
from .undo import Undo

#: What one eviction may take beyond the pod's grace period.
_SECONDS_A_POD = 60
#: How long pods that tolerate a taint are watched at least.
_LEAST_WATCH = 2


class Worker:
    """Relative paths start at `folder`. All that the methods do is taken back when the test ends."""

    def __init__(self, lab: Lab, undo: Undo, name: str, folder: Path) -> None:
        if name not in lab.workers:
            raise LabError(f"The lab in {lab.dir} has no worker {name}, but only {', '.join(lab.workers) or 'none'}.")
        self.lab, self.name, self._undo, self._folder = lab, name, undo, folder
        self.observers: list[Observer] = []
        undo.node(name)

    @cached_property
    def _deployment(self) -> Deployment:
        return Deployment(self.lab, self._undo)

    @property
    def namespace(self) -> str:
        """Where `deploy` puts the objects."""
        return self._deployment.namespace

    def node(self) -> Object:
        """Return the Node."""
        return nodes.get_node(self.lab.api, self.name)

    def configz(self) -> Object:
        """Return the settings that the kubelet runs with."""
        return nodes.configz(self.lab.api, self.name)

    def label(self, labels: Mapping[str, str]) -> None:
        """Give the node the labels that the manifests select."""
        self.lab.kubectl("label", "--overwrite", "node", self.name, "--", *map("=".join, labels.items()))

    def apply_policy(self, policy: Source) -> None:
        """Apply a policy's kubelet settings and taints with playbook `configure`."""
        given = {"eviction_hosts": self.name, "eviction_policy": read_policy(policy, self._folder), "eviction_soak": 0}
        self.lab.playbook("headroom.eviction.configure", given)

    def deploy(
        self, *manifests: Source, images: Mapping[str, str] | None = None, timeout: float = READY_SECONDS
    ) -> None:
        """Run manifests on this worker, and wait until their pods are Ready."""
        objects = read_manifests(manifests, self._folder)
        self._deployment.await_back()
        self._deployment.confine(self.name)
        self._deployment.apply(objects, images or {}, timeout)

    def pressure(self, resource: str, threshold: str | None = None) -> Terminations:
        """Keep the node short of `memory`, `disk` or `pid` until the kubelet has evicted all that it may.

        `threshold` is `soft` or `hard`. By default it is soft if the node has a soft one for that resource.
        """
        resource = lenient.choice(resource, "resource", tuple(RESOURCES))
        kind = threshold and lenient.choice(threshold, "threshold", ("soft", "hard"))
        observer = self._observe(f"{resource.capitalize()} pressure")
        due = [pod for pod in observer.pods if not facts.exempt(pod)]
        pressure = Pressure(self.lab, self.name, self.namespace, resource, observer.pods)
        is_soft = kind == "soft" if kind else pressure.has_soft_threshold()
        seconds = _SECONDS_A_POD + _time_for(due)
        self._deployment.expect_back()
        with pressure.applied(is_soft, seconds) as ranked:
            observer.note(f"A hog grows past a {'soft' if is_soft else 'hard'} threshold.")
            for each in ranked:
                used, asked = (describe_amount(RESOURCES[resource][0], n or 0) for n in (each.usage, each.request))
                observer.figures[each.pod["metadata"]["name"]] = (
                    f"uses {used}, requests {asked}, priority {each.priority}"
                )
            return self._await(observer, lambda: observer.have_gone(due), seconds)

    def taint(self, taint: str, wait: float = 60) -> Terminations:
        """Add a taint, written as for kubectl. Pods that tolerate it for longer than `wait` seconds survive."""
        observer = self._observe(f"Taint {taint}")
        self._make_room()
        self.lab.kubectl("taint", "--overwrite", "node", self.name, "--", taint)
        taints, watched = self.node()["spec"].get("taints") or (), time.monotonic() + _LEAST_WATCH
        fates = ((pod, tolerations.fate(pod["spec"].get("tolerations"), taints)) for pod in observer.pods)
        due = [pod for pod, fate in fates if fate.seconds is not None and fate.seconds <= wait]
        return self._await(
            observer, lambda: observer.have_gone(due) and time.monotonic() > watched, wait + _time_for(due)
        )

    def drain(self, wait: float = 60) -> Terminations:
        """Drain with kubectl. Pods that a PodDisruptionBudget holds for `wait` seconds survive."""
        observer = self._observe("Drain")
        self._make_room()
        options = ("--ignore-daemonsets", "--delete-emptydir-data", "--force", f"--timeout={max(wait, 1)}s")
        deadline = Deadline(wait)
        done = self.lab.attempt("kubectl", "drain", self.name, *options)
        if done.returncode and not deadline.expired:
            raise LabError(f"kubectl could not drain {self.name}:\n{done.stderr}")
        for refusal in dict.fromkeys(line for line in done.stderr.splitlines() if "will retry" in line):
            observer.note(refusal)
        staying = {pod["metadata"]["uid"] for pod in self._running()}  # The watch may lag behind kubectl.
        due = [pod for pod in observer.pods if pod["metadata"]["uid"] not in staying]
        return self._await(observer, lambda: observer.have_gone(due), _time_for(observer.pods))

    def _running(self) -> list[Object]:
        return [pod for pod in nodes.pods_on(self.lab.api, self.name) if not facts.is_leaving(pod)]

    def _observe(self, title: str) -> Observer:
        """Someone else's pod could not be brought back."""
        self._deployment.await_back()
        running = self._running()
        own = [pod for pod in running if pod["metadata"]["namespace"] == self.namespace]
        if others := [pod for pod in running if pod not in own and not (facts.daemon_set(pod) or facts.is_mirror(pod))]:
            raise LabError(f"{self.name} also runs {names(others)}, which this test did not deploy and would cost.")
        if not own:
            raise LabError(
                f"{self.name} runs no pod of this test. Deploy one that keeps running, and not only a CronJob."
            )
        self.observers.append(Observer(self.lab, self.name, self.namespace, own, title))
        return self.observers[-1]

    def _make_room(self) -> None:
        """Replacements may go to the other workers, as a budget waits for them."""
        for name in self.lab.workers:
            self._deployment.admit(name)

    def _await(self, observer: Observer, is_over: Callable[[], bool], seconds: float) -> Terminations:
        if not poll(is_over, Deadline(seconds), 0.2):
            raise LabError(f"After {seconds:.0f} s, pods that had to go are still on {self.name}.")
        return observer.result()


def _time_for(pods: Sequence[Object]) -> int:
    return sum(_SECONDS_A_POD + pod["spec"].get("terminationGracePeriodSeconds", 30) for pod in pods)
