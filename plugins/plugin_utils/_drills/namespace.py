"""Where probes run: a namespace and two priority classes, standing ones if they exist, or else temporary ones."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property

from .._k8s import paths
from .._k8s.api import Api, Object
from .._k8s.waiting import Deadline, poll
from .._values.errors import EvictionError, Finding
from .model.workload import LOWEST_PRIORITY

STANDING_NAMESPACE = "headroom-eviction-drills"
STANDING_CLASS = "headroom-eviction-probe-{}"
NAMESPACES = paths.resource("v1", "namespaces")
PRIORITY_CLASSES = paths.resource("scheduling.k8s.io/v1", "priorityclasses")
_REMOVAL_SECONDS = 45


class ProbeNamespace:
    """Standing objects let a drill do without any right to create cluster-wide ones."""

    def __init__(
        self,
        api: Api,
        drill: str,
        namespace: str | None,
        create: Callable[[str, Object], Object],
        defer: Callable[[Callable[[], object]], None],
        warn: Callable[[Finding], None],
    ) -> None:
        self._api, self._wanted, self._create, self._defer, self._warn = api, namespace, create, defer, warn
        self._temporary = f"headroom-drill-{drill}"
        self.classes: dict[int, str] = {}
        #: The Pod Security level of a temporary namespace. A kind may lower it before the first probe starts.
        self.security = "restricted"

    def standing(self) -> str | None:
        """Return the existing namespace to use, if there is one. One that the user named must exist."""
        name = self._wanted or STANDING_NAMESPACE
        found = self._api.find(f"{NAMESPACES}/{name}")
        if found and not found["metadata"].get("deletionTimestamp"):
            return name
        if self._wanted:
            raise EvictionError(
                "namespace_not_found",
                f"There is no namespace {name}. Create it, or omit namespace to let the drill make a temporary one.",
            )
        return None

    @cached_property
    def name(self) -> str:
        """The probes' namespace, made on first use if need be."""
        if standing := self.standing():
            return standing
        labels = {"pod-security.kubernetes.io/enforce": self.security}
        self._defer(self._await_removal)
        self._create(NAMESPACES, {"metadata": {"name": self._temporary, "labels": labels}})
        return self._temporary

    def prepare(self, levels: Collection[int]) -> str:
        """Provide the namespace, which is returned, and a priority class for each level."""
        namespace = self.name
        for level in sorted(set(levels) - set(self.classes)):
            name, value = STANDING_CLASS.format(level), LOWEST_PRIORITY + level
            # The guards count on the value, so a standing class with another one is of no use.
            if (self._api.find(f"{PRIORITY_CLASSES}/{name}") or {}).get("value") != value:
                name = f"{self._temporary}-{level}"
                body = {"metadata": {"name": name}, "value": value, "preemptionPolicy": "Never"}
                self._create(PRIORITY_CLASSES, body)
            self.classes[level] = name
        return namespace

    def release(self) -> None:
        """Start removing a temporary namespace, which takes the cluster some seconds however empty it is."""
        if self.name == self._temporary:
            self._api.delete(f"{NAMESPACES}/{self._temporary}")

    def _await_removal(self) -> None:
        if not poll(lambda: not self._api.find(f"{NAMESPACES}/{self._temporary}"), Deadline(_REMOVAL_SECONDS)):
            text = f"Namespace {self._temporary} is still terminating; its conditions say what it waits for."
            self._warn(Finding("namespace_terminating", text))
