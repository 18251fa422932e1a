"""The work of ``eviction_risk_info`` and of role risk. Nothing here writes to the cluster."""

from __future__ import annotations

import difflib
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, Object
from .._k8s.model import pods as facts
from .._k8s.model.pods import Pod
from .._k8s.nodes import configz, stats_summary
from .._k8s.parallel import ahead, read_all
from .._k8s.task import Task
from .._k8s.waiting import Deadline
from .._kubelet.model import signals
from .._prometheus.client import Prometheus
from .._prometheus.model.period import Span, read_period
from .._prometheus.model.source import Source
from .._values import lenient
from .._values.errors import EvictionError
from .._values.listing import Caps, some
from .model.pods import Reducer, owner_of
from .model.standing import RESOURCES, Peaks, Standing, standings_on
from .model.workloads import Risk, Summary, by_level, by_namespace, workloads_of
from .recorded import read_peaks

#: The options that the module and the role share.
NAMES = ("namespaces", "period", "timeout")
_TIMEOUT = 300
_KUBELET_ATTEMPTS = 2


@dataclass(frozen=True)
class Options:
    namespaces: Sequence[str]
    timeout: float
    prometheus: Source | None
    period: int


def read_options(given: Mapping[str, Any], prefix: str, prometheus: Source | None) -> Options:
    """``prefix`` makes an error name the role's variable."""
    timeout = (
        _TIMEOUT if lenient.is_blank(given.get("timeout")) else lenient.seconds(given["timeout"], f"{prefix}timeout")
    )
    if timeout < 1:
        raise lenient.invalid(f"{prefix}timeout", given["timeout"], "must be a second or more")
    if not (prometheus or lenient.is_blank(given.get("period"))):
        raise lenient.invalid(f"{prefix}period", given["period"], "takes a Prometheus, as only that has a history")
    namespaces = " ".join(lenient.string_list(given.get("namespaces"), f"{prefix}namespaces")).lower().split()
    return Options(namespaces, timeout, prometheus, read_period(given.get("period"), f"{prefix}period"))


def assess(task: Task, nodes: Mapping[str, Object], options: Options, caps: Caps) -> Risk:
    """Every pod of a node counts for its order, and only the chosen namespaces' are shown."""
    deadline = task.limit(options.timeout + (options.prometheus.timeout if options.prometheus else 0))
    wanted = set(options.namespaces)

    def is_shown(pod: Pod) -> bool:
        return (not wanted or pod["metadata"]["namespace"] in wanted) and not facts.is_terminating(pod)

    pods: dict[str, list[Pod]] = defaultdict(list)
    replicas: Counter[tuple[str, str]] = Counter()
    in_use: set[str] = set()
    for node, pod in _running_pods(task.api):
        in_use.add(pod["metadata"]["namespace"])
        replicas.update([owner_of(pod)] if is_shown(pod) else [])
        if node in nodes:
            pods[node].append(pod)
    shown = {name: own for name, found in pods.items() if (own := list(filter(is_shown, found)))}
    _require_namespaces(task.api, wanted - {namespace for namespace, _workload in replicas}, in_use)
    not_ready = sorted(name for name in shown if not facts.is_ready(nodes[name]))
    ready = shown.keys() - not_ready
    if not_ready and not ready:
        raise EvictionError("node_unread", f"The pods are all on nodes that are not Ready: {some(not_ready)}.")
    peaks, history = Peaks(), None
    if options.prometheus and ready:
        period = Span(int(time.time()), options.period)
        peaks, history = read_peaks(Prometheus(options.prometheus), period, nodes, options.namespaces)

    def examine(name: str) -> dict[str, list[Standing]]:
        summary, running = (read(task.api, name, _KUBELET_ATTEMPTS) for read in (stats_summary, configz))
        found = standings_on(nodes[name], pods[name], summary, running, peaks)
        return {resource: [each for each in own if is_shown(each.pod)] for resource, own in found.items()}

    tally = read_all(examine, sorted(ready), Deadline(min(options.timeout, deadline.remaining)))
    if tally.failed and not tally.done:
        raise next(iter(tally.failed.values()))
    found = {
        resource: workloads_of(resource, (each for own in tally.done.values() for each in own[resource]), replicas)
        for resource in RESOURCES
    }
    return Risk(
        summary=Summary(
            nodes=len(tally.done),
            pods=sum(len(shown[name]) for name in tally.done),
            memory=by_level(found["memory"]),
            disk=by_level(found["disk"]),
        ),
        history=history,
        namespaces=by_namespace(found),
        memory=caps("memory", found["memory"]),
        disk=caps("disk", found["disk"]),
        truncated=caps.omitted,
        unread={name: error.message for name, error in tally.failed.items()},
        not_ready=not_ready,
        without_history=[name for name in tally.done if history and (name, signals.MEMORY) not in peaks.nodes],
    )


def _running_pods(api: Api) -> Iterator[tuple[str, Pod]]:
    """Those of the whole cluster, as a workload's other replicas count wherever they are."""
    reduce = Reducer()
    for pod in (pod for page in ahead(api.pages(paths.pods())) for pod in page["items"]):
        if pod["spec"].get("nodeName") and not facts.is_finished(pod):
            yield pod["spec"]["nodeName"], reduce(pod)


def _require_namespaces(api: Api, empty: Collection[str], in_use: Collection[str]) -> None:
    """A misspelt namespace would otherwise read as one without risk."""
    if unknown := [name for name in sorted(empty) if api.find(paths.resource("v1", "namespaces", name)) is None]:
        hint = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(unknown[0], in_use, 1))
        raise EvictionError("namespace_not_found", f"The cluster at {api.host} has no namespace {some(unknown)}.{hint}")
