"""The work of ``eviction_sizing_info`` and of role recommend. Nothing here writes to the cluster."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from ...module_utils._node.log_records import NodeLogs
from .._history.model.records import Scope
from .._history.reading import read_history
from .._k8s.api import Object
from .._k8s.pod_lister import PodLister
from .._k8s.task import Task
from .._kubelet.model.pod_essentials import essentials
from .._node_inventory.model import pool_of
from .._policy.model.document import Policy
from .._prometheus.client import Prometheus
from .._prometheus.model.period import Span
from .._values.errors import EvictionError
from .._values.listing import some
from .model.recommendation import Recommendation, recommend
from .model.sample import HostReading, Sample, Terminations, count_terminations
from .model.values import Goal, strictest
from .options import Options
from .recorded import add_recorded
from .sampling import Sampler

#: The time for all that is read before and after the sampling period.
OTHER_SECONDS = 300


@dataclass(frozen=True)
class Member:
    """A node to size. Without ``pool``, its labels say which it belongs to."""

    node: Object
    goal: Goal
    pool: str | None = None
    host: HostReading | None = None
    logs: NodeLogs | None = None
    policy: Policy = field(default_factory=Policy)


class Sizing(TypedDict):
    pools: dict[str, Recommendation]
    #: By node, why it was not sampled.
    unread: dict[str, str]


def size(task: Task, members: Mapping[str, Member], options: Options) -> Sizing:
    """Sample the nodes and recommend a policy for each pool. It fails only if no node can be sampled."""
    task.limit((options.prometheus.timeout if options.prometheus else options.period) + OTHER_SECONDS)
    nodes = {name: each.node for name, each in members.items()}
    hosts = {name: each.host for name, each in members.items() if each.host}
    sampled = Sampler(task.api, nodes, hosts).run(0 if options.prometheus else options.period, options.interval)
    if sampled.samples and options.prometheus:
        add_recorded(Prometheus(options.prometheus), sampled, Span(int(time.time()), int(options.period)))
    if not sampled.samples:
        raise next(iter(sampled.failed.values()))
    by_code: dict[str, list[str]] = defaultdict(list)
    for name, error in sampled.failed.items():
        by_code[error.code].append(name)
    for names in by_code.values():
        task.warn(f"node_unread: the sizing leaves out {some(names)}. {sampled.failed[names[0]].message}")
    _add_pods(task, sampled.samples)
    logs = {name: each.logs for name, each in members.items() if each.logs}
    _add_history(task, sampled.samples, options.since, logs)
    pools: dict[str, list[Sample]] = defaultdict(list)
    pool = {name: pool_of(each.node, options.pool_labels, each.pool) for name, each in members.items()}
    for name, sample in sampled.samples.items():
        sample.policy = members[name].policy
        pools[pool[name]].append(sample)
    unread = Counter(pool[name] for name in sampled.failed)
    return Sizing(
        pools={
            name: recommend(name, samples, strictest([members[each.name].goal for each in samples]), unread[name])
            for name, samples in sorted(pools.items())
        },
        unread={name: error.message for name, error in sampled.failed.items()},
    )


def _add_pods(task: Task, samples: Mapping[str, Sample]) -> None:
    """A long sample is not lost for want of the pods."""
    found: dict[str, list[Object]] = {name: [] for name in samples}
    try:
        for pod in PodLister(task.api).pods(found):
            found[pod["spec"]["nodeName"]].append(essentials(pod))
    except EvictionError as error:
        task.warn(f"pods_not_read: which pods would no longer fit is unknown. {error.message}")
        return
    for name, pods in found.items():
        samples[name].pods = pods


def _add_history(task: Task, samples: Mapping[str, Sample], since: float, logs: Mapping[str, NodeLogs]) -> None:
    try:
        history = read_history(task, Scope(since, time.time(), set(samples)), logs)
    except EvictionError as error:
        task.warn(f"history_not_read: earlier evictions and OOM kills are left out. {error.message}")
        for sample in samples.values():
            sample.terminations = Terminations(unknown=True)
        return
    by_node = defaultdict(list)
    for termination in history["evictions"]:
        by_node[termination["node"]].append(termination)
    for name, sample in samples.items():
        sample.terminations = count_terminations(by_node[name], sample.started)
