"""One look at a node: its files, and what the cluster says its kubelet is running with."""

from __future__ import annotations

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...module_utils._node.kubelet_facts import KubeletFacts, flag_value
from .._k8s import nodes
from .._k8s.api import Api, ApiError, Object
from .._k8s.model.nodes import is_control_plane
from .._k8s.task import Task
from .._node_action import Step
from .._values import lenient
from .._values.errors import EvictionError
from .model import signals
from .model.review import Review, review_configz
from .sources import Sources, files_of


@dataclass
class Observed:
    """`api` and `node` are None without cluster access; `configz` also while the kubelet does not answer."""

    sources: Sources
    name: str
    api: Api | None
    node: Object | None
    configz: Object | None

    @property
    def facts(self) -> KubeletFacts:
        return self.sources.facts

    @property
    def capacity(self) -> Mapping[str, Any]:
        return {**self.facts.capacity, **(self.node or {}).get("status", {}).get("capacity", {})}

    @property
    def is_control_plane(self) -> bool:
        return is_control_plane(self.node or {}) or self.facts.hosts_control_plane

    @cached_property
    def edited_since_start(self) -> list[str]:
        """The config file and drop-ins that are newer than the running kubelet."""
        facts = self.facts
        stored = {path: facts.files[path] for path in (facts.config_file, *facts.drop_ins) if path}
        return [path for path, file in stored.items() if file and file["modified"] > (facts.started_at or math.inf)]

    @cached_property
    def on_disk(self) -> Review:
        """What the next start would bring."""
        return self.sources.review(self.capacity)

    @cached_property
    def running(self) -> Review:
        """What is in force, as far as that can be known."""
        return review_configz(self.facts.version, self.configz, self.capacity) if self.configz else self.on_disk

    @cached_property
    def summary(self) -> Object:
        return nodes.stats_summary(self.api, self.name) if self.api and self.configz else {}

    @cached_property
    def pods(self) -> list[Object]:
        return nodes.pods_on(self.api, self.name) if self.api else []

    @property
    def signals(self) -> dict[str, signals.Observation]:
        """The kubelet's own figures, or else those measured on the node."""
        measured = {name: signals.Observation(*figures) for name, figures in self.facts.signals.items()}
        return {**measured, **signals.observe(self.summary)}


def observe(task: Task, step: Step, inventory_name: str, timeout: float) -> Observed:
    where = {name: _text(task.params[name], name) for name in ("service", "config_file", "config_dir")}
    for name in ("config_file", "config_dir"):
        if not (where[name] or "/").startswith("/"):
            raise lenient.invalid(name, where[name], "must be an absolute path")
    # Loading the Kubernetes client takes as long as the round trip to the node, so they overlap.
    with ThreadPoolExecutor(1) as background:
        connecting = background.submit(_connect, task)
        sources = _survey(step, timeout, where)
    api, facts = connecting.result(), sources.facts

    given = _text(task.params["node_name"], "node_name")
    launcher = flag_value(facts.launcher_arguments, "--node-name")
    own = (flag_value(sources.flags(), "--hostname-override") or launcher or facts.hostname).lower()
    if api is None:
        return Observed(sources, given or own, None, None, None)
    node = _find_node(api, [given] if given else list(dict.fromkeys((own, inventory_name))))
    name = node["metadata"]["name"]
    configz = _configz(api, name) if facts.started_at is not None else None
    reported = node["status"].get("nodeInfo", {}).get("machineID")
    if configz and reported and facts.machine_id and reported != facts.machine_id:
        raise EvictionError(
            "wrong_node",
            f"Node {name} of {api.host} is another machine than {inventory_name}: their machine IDs differ. "
            "Check node_name and which cluster the credentials are for.",
        )
    return Observed(sources, name, api, node, configz)


def _text(value: object, option: str) -> str | None:
    return None if lenient.is_blank(value) else lenient.text(value, option)


def _survey(step: Step, timeout: float, where: Mapping[str, str | None]) -> Sources:
    facts = KubeletFacts(**step("survey", timeout=timeout, **where))
    sources = Sources(facts, files_of(facts))
    # k3s and RKE2 name a config file in YAML, which the node cannot read.
    if facts.config_file is None and (named := flag_value(sources.flags(), "--config")):
        return _survey(step, timeout, {**where, "config_file": named})
    return sources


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
        raise EvictionError(error.code, f"{error.message} Give this host's name in the cluster as node_name.") from None


def _configz(api: Api, name: str) -> Object | None:
    """None if the API server answers but cannot reach the kubelet: a broken kubelet may still be repaired."""
    try:
        return nodes.configz(api, name)
    except ApiError as error:
        if (error.status or 0) >= 500:
            return None
        raise
