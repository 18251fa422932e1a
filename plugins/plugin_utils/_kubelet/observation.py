"""One look at a node: its files, and what the cluster says its kubelet is running with."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...module_utils._node.kubelet_facts import KubeletFacts
from .._k8s import nodes
from .._k8s.api import Api, ApiError, Object
from .._k8s.model.nodes import is_control_plane
from .._k8s.task import Task
from .._node_action import Step
from .._values import lenient
from .._values.errors import EvictionError, Finding
from .._values.go_flags import flag_value
from .distributions import discover
from .model import signals
from .model.advice import with_measurements
from .model.machine import Machine, machine_of
from .model.review import Review, review_configz
from .model.version import HUGE_PAGES_NOT_AVAILABLE, minor_of
from .sources import Sources, files_of


@dataclass
class Observed:
    """`api` and `node` are None without cluster access; `configz` also if the kubelet does not answer, or has none."""

    sources: Sources
    name: str
    api: Api | None
    node: Object | None
    configz: Object | None
    answers_without_configz: bool = False

    @property
    def reachable(self) -> bool:
        """Whether the API server reaches the kubelet."""
        return bool(self.configz) or self.answers_without_configz

    @property
    def facts(self) -> KubeletFacts:
        return self.sources.facts

    @property
    def capacity(self) -> Mapping[str, Any]:
        """The Node's, except for huge pages, which each start counts anew."""
        pages = {name: amount for name, amount in self.facts.capacity.items() if name.startswith("hugepages-")}
        return {**self.facts.capacity, **(self.node or {}).get("status", {}).get("capacity", {}), **pages}

    @property
    def size(self) -> Mapping[str, Any]:
        """The capacity as a reservation's formula takes it, with `pods` even where there is no Node to tell it."""
        if "pods" in self.capacity:
            return self.capacity
        stated = [document.get("maxPods") for _path, document in self.sources.documents()]
        limits = list(filter(None, [*stated, flag_value(self.sources.flags(), "--max-pods")]))
        return {**self.capacity, "pods": limits[-1]} if limits else self.capacity

    @property
    def is_control_plane(self) -> bool:
        return is_control_plane(self.node or {}) or self.facts.hosts_control_plane

    @property
    def edited_since_start(self) -> list[str]:
        """The files and folders that were written after the running kubelet read them."""
        return self.facts.edited

    @cached_property
    def sources_at_start(self) -> Sources | None:
        """The files as the running kubelet read them, where they have changed since and the node remembers."""
        then = self.facts.at_start
        return Sources(then, files_of(then)) if then else None

    @cached_property
    def on_disk(self) -> Review:
        """What the next start would bring."""
        return self.sources.review(self.capacity)

    @cached_property
    def running(self) -> Review:
        """What is in force, as far as that can be known."""
        if self.configz:
            return review_configz(self.facts.version, self.configz, self.capacity)
        return self.sources_at_start.review(self.capacity) if self.sources_at_start else self.on_disk

    @cached_property
    def summary(self) -> Object:
        return nodes.stats_summary(self.api, self.name) if self.api and self.reachable else {}

    @cached_property
    def pods(self) -> list[Object]:
        return nodes.pods_on(self.api, self.name) if self.api else []

    @property
    def signals(self) -> dict[str, signals.Observation]:
        """The kubelet's own figures, or else those measured on the node."""
        measured = {name: signals.Observation(free, size) for name, (free, size) in self.facts.signals.items()}
        if (memory := measured.get(signals.MEMORY)) and minor_of(self.facts.version) >= HUGE_PAGES_NOT_AVAILABLE:
            pages = self.facts.host.get("huge_pages", 0)
            measured[signals.MEMORY] = signals.Observation(max(0, memory.available - pages), memory.capacity - pages)
        return {**measured, **signals.observe(self.summary)}

    @property
    def machine(self) -> Machine:
        return machine_of({"status": {"capacity": self.capacity}}, self.configz or {}, self.summary, self.facts.host)

    def warnings_of(self, review: Review, more: Iterable[Finding] = ()) -> list[Finding]:
        """A review's warnings and some more, as they hold on this very node."""
        found = list(dict.fromkeys((*review.warnings, *more)))
        if not review.starts:
            return found
        return with_measurements(found, review.settings, self.signals, minor_of(self.facts.version), self.machine)


def observe(task: Task, step: Step, inventory_name: str, timeout: float) -> Observed:
    api, sources, name, node = _locate(task, step, inventory_name, timeout)
    if api is None or node is None:
        return Observed(sources, name, None, None, None)
    configz, answers = _configz(api, name) if sources.facts.started_at is not None else (None, False)
    if answers:
        _require_same_machine(api, node, sources.facts, inventory_name)
    return Observed(sources, name, api, node, configz, answers and not configz)


def identify(task: Task, step: Step, inventory_name: str, timeout: float) -> str:
    """The name of the host's Node, found as `observe` finds it, but without the right to reach its kubelet."""
    api, sources, name, node = _locate(task, step, inventory_name, timeout)
    if api and node:
        _require_same_machine(api, node, sources.facts, inventory_name)
    return name


def _locate(
    task: Task, step: Step, inventory_name: str, timeout: float
) -> tuple[Api | None, Sources, str, Object | None]:
    given = {}
    for option in ("config_file", "config_dir"):
        if path := _text(task.params[option], option):
            if not path.startswith("/"):
                raise lenient.invalid(option, path, "must be an absolute path")
            given[option] = posixpath.normpath(path)
    # Loading the Kubernetes client takes as long as the round trip to the node, so they overlap.
    with ThreadPoolExecutor(1) as background:
        connecting = background.submit(_connect, task)
        facts = discover(step, timeout, _text(task.params["service"], "service"), given)
    api, sources = connecting.result(), Sources(facts, files_of(facts))

    named = _text(task.params["node_name"], "node_name")
    own = (sources.layout.node_name(facts, sources.files) or facts.hostname).lower()
    if api is None:
        return None, sources, named or own, None
    node = _find_node(api, [named] if named else list(dict.fromkeys((own, inventory_name))))
    return api, sources, node["metadata"]["name"], node


def _require_same_machine(api: Api, node: Object, facts: KubeletFacts, inventory_name: str) -> None:
    name, reported = node["metadata"]["name"], node["status"].get("nodeInfo", {}).get("machineID")
    if reported and facts.machine_id and reported != facts.machine_id:
        raise EvictionError(
            "wrong_node",
            f"Node {name} of {api.host} is another machine than {inventory_name}: their machine IDs differ. "
            "Check node_name and which cluster the credentials are for.",
        )


def _text(value: object, option: str) -> str | None:
    return None if lenient.is_blank(value) else lenient.text(value, option)


def _connect(task: Task) -> Api | None:
    try:
        return task.api
    except EvictionError as error:
        if error.code == "no_cluster_access":
            return None
        raise


def _find_node(api: Api, names: list[str]) -> Object:
    try:
        return nodes.get_node(api, names[0])
    except ApiError as error:
        if error.status != 404:
            raise
        if names[1:]:
            return _find_node(api, names[1:])
        remedy = "Give this host's name in the cluster as node_name, or to a role as eviction_node_name."
        raise EvictionError(error.code, f"{error.message} {remedy}") from None


def _configz(api: Api, name: str) -> tuple[Object | None, bool]:
    """The kubelet's configuration, and whether it answers at all. One that does not may still be repaired."""
    try:
        return nodes.configz(api, name), True
    except ApiError as error:
        if error.status in (401, 403):
            raise
        if error.status >= 500 or error.code == "api_unreachable":
            return None, False
    # With enableDebuggingHandlers: false, the kubelet has no /configz but still serves its statistics.
    nodes.stats_summary(api, name)
    return None, True
