"""The recording rules: each node's pool, and how far each of its signals has come towards the first threshold.

They end in RATIO, which is the use as a share of that at which the kubelet starts to evict.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..._kubelet.model import signals
from ..._prometheus.model import promql, series
from .pools import UNKNOWN, Group, Level, Limits, lowest

Rule = dict[str, Any]

NODES, POOL = "node:eviction_kubelet:info", "node:eviction_pool:info"
CAPACITY, USED = "node_signal:eviction_capacity:max", "node_signal:eviction_used:max"
LIMIT, RATIO = "node_signal:eviction_limit:max", "node_signal:eviction_used:ratio"
EXPORTER, POOL_LABEL = "instance:eviction_node_exporter:info", "node:eviction_pool_label:info"
_LISTED, _FILESYSTEM = "node:eviction_inventory:info", "node:eviction_filesystem:info"
#: With several clusters in one Prometheus, kubernetes-mixin has the label cluster tell them apart.
NODE = "cluster, node"

#: Where the kubelet's and the runtimes' folders may be mounted, the deepest first.
_ABOVE = ("/var/lib", "/var", "/")
_MOUNTS = {
    "nodefs": ("/var/lib/kubelet", *_ABOVE),
    "imagefs": ("/var/lib/containerd", "/var/lib/containers", "/var/lib/docker", "/var/lib/rancher", *_ABOVE),
}
#: A smaller disk than this is one to boot from.
_LEAST_DISK = 4 * 2**30
#: The kubelet does not count what a filesystem keeps for root as available, and cAdvisor's series do. ext4 keeps 5%.
_FOR_ROOT = 0.05


def recording_rules(groups: Sequence[Group], pool_labels: Sequence[str]) -> list[Rule]:
    watched = {group.name: group.limits for group in groups if group.limits}
    watched[UNKNOWN] = lowest([*watched.values()])
    return [
        *_pools(groups, pool_labels),
        *_memory(),
        *_disks(),
        *(rule for name, limits in watched.items() for rule in _limits(name, limits)),
        _record(RATIO, f"{USED} / on ({NODE}, signal) group_right () clamp_min(max without (policy) ({LIMIT}), 1)"),
    ]


def label_of(key: str) -> str:
    """What kube-state-metrics calls a Node's label."""
    return "label_" + re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"\W", "_", key, flags=re.ASCII)).lower()


def _record(name: str, *lines: str, **labels: str) -> Rule:
    return {"record": name, "expr": "\n".join(lines), **({"labels": labels} if labels else {})}


def _pools(groups: Sequence[Group], pool_labels: Sequence[str]) -> Iterator[Rule]:
    """A node is known by its name, or else by the first of the labels that it has."""
    yield _record(
        NODES,
        f'group by ({NODE}) ({series.CAPACITY}{{node!=""}} or kubelet_node_name)',
        f'unless on ({NODE}) kube_node_info{{os_image=~"Windows.*"}}',
    )
    keys = ", ".join(promql.string(label_of(key)) for key in pool_labels)
    yield _record(
        POOL_LABEL,
        f"group by ({NODE}, value) (label_replace(",
        f'  label_join(kube_node_labels, "values", ",", {keys}),',
        '  "value", "$1", "values", ",*([^,]+).*"',
        "))",
    )
    for group in groups:
        yield _record(_LISTED, promql.selector(NODES, promql.one_of("node", group.spellings)), policy=group.name)
    labelled = {group.name: f"{POOL_LABEL}{{value=~{promql.string(group.label_values or '')}}}" for group in groups}
    for group in groups:
        lines = [promql.selector(_LISTED, promql.equals("policy", group.name))]
        if group.label_values:
            lines.append(f"or ({NODES} and on ({NODE}) {labelled[group.name]} unless on ({NODE}) {_LISTED})")
        if group.limits:
            yield _record(POOL, *lines, pool=group.pool, policy=group.name)
    elsewhere = (f"unless on ({NODE}) {labelled[group.name]}" for group in groups if group.label_values)
    yield _record(POOL, f"{NODES} unless on ({NODE}) {_LISTED}", *elsewhere, pool=UNKNOWN, policy=UNKNOWN)


def _memory() -> Iterator[Rule]:
    """Where the cgroup of all pods has no series, the pods' own are added up."""
    yield _record(CAPACITY, f"max by ({NODE}) ({series.CAPACITY})", signal=signals.MEMORY)
    root = promql.selector(series.WORKING_SET, series.ROOT)
    yield _record(USED, f"max by ({NODE}) ({root} or node_memory_working_set_bytes)", signal=signals.MEMORY)
    yield _record(
        USED,
        f"max by ({NODE}) ({promql.selector(series.WORKING_SET, promql.one_of('id', series.PODS_CGROUPS))})",
        f"or sum by ({NODE}) (max by ({NODE}, namespace, pod) ({promql.selector(series.WORKING_SET, series.POD)}))",
        signal=signals.ALLOCATABLE_MEMORY,
    )


def _disks() -> Iterator[Rule]:
    """node-exporter has the kubelet's figures by mount point. cAdvisor's will do for a node with a single disk."""
    yield _record(
        EXPORTER,
        f"topk by (cluster, instance) (1, group by ({NODE}, instance) (",
        '  node_uname_info{node!=""}',
        "  or on (cluster, instance) node_uname_info * on (cluster, namespace, pod) group_left (node)",
        '    topk by (cluster, namespace, pod) (1, kube_pod_info{pod=~".*node-exporter.*"})',
        '  or on (cluster, instance) label_replace(node_uname_info, "node", "$1", "nodename", "(.+)")',
        "))",
    )
    large = f'container_fs_limit_bytes{{{series.ROOT}, device=~"/dev/.+", device!="/dev/shm"}} > {_LEAST_DISK}'
    for filesystem, folders in _MOUNTS.items():
        first, *others = (f'node_filesystem_size_bytes{{mountpoint="{folder}"}}' for folder in folders)
        yield _record(
            _FILESYSTEM,
            f"group by ({NODE}, instance, mountpoint) ((",
            f"  {first}",
            *(f"  or on (cluster, instance) {each}" for each in others),
            f") * on (cluster, instance) group_left (node) {EXPORTER})",
            f"or on ({NODE}) group by ({NODE}, device) ({large})",
            f"  and on ({NODE}) count by ({NODE}) (group by ({NODE}, device) ({large})) == 1",
            filesystem=filesystem,
        )
    size, inodes = (f"container_fs_{name}{{{series.ROOT}}}" for name in ("limit_bytes", "inodes_total"))
    yield _record(
        CAPACITY,
        *_disk("", "available", "node_filesystem_size_bytes", size),
        *_disk("or ", "inodesFree", "node_filesystem_files > 0", f"{inodes} > 0"),
    )
    used, free = (f"container_fs_{name}{{{series.ROOT}}}" for name in ("usage_bytes", "inodes_free"))
    yield _record(
        USED,
        *_disk(
            "",
            "available",
            "node_filesystem_size_bytes - node_filesystem_avail_bytes",
            f"{used} + {_FOR_ROOT} * {size}",
        ),
        *_disk("or ", "inodesFree", "node_filesystem_files - node_filesystem_files_free", f"{inodes} - {free}"),
    )


def _disk(lead: str, kind: str, by_exporter: str, by_cadvisor: str) -> list[str]:
    mount, device = "cluster, instance, mountpoint", f"{NODE}, device"
    return [
        f"{lead}max by ({NODE}, signal) (label_replace(",
        f"  {_FILESYSTEM} * on ({mount}) group_left () max by ({mount}) ({by_exporter})",
        f"  or {_FILESYSTEM} * on ({device}) group_left () max by ({device}) ({by_cadvisor}),",
        f'  "signal", "$1.{kind}", "filesystem", "(.+)"',
        "))",
    ]


def _limits(policy: str, limits: Limits) -> Iterator[Rule]:
    members = f"group by ({NODE}, pool) ({promql.selector(POOL, promql.equals('policy', policy))})"
    for signal, level in limits.levels:
        if signal == signals.ALLOCATABLE_MEMORY:
            # The Node's own figure also has what its platform reserves. The cgroup's limit includes huge pages.
            capacity = f'({CAPACITY}{{signal="{signals.MEMORY}"}} - {limits.reserved})'
            allocatable = 'kube_node_status_allocatable{resource=~"memory|hugepages.*"}'
            stated = f"sum by ({NODE}) (max by ({NODE}, resource) ({allocatable}))"
            own = f"on ({NODE}) {_less(capacity, level)}"
            limit = [stated, *[f"< {own}"] * limits.has_own_for_pods, f"or {own}"]
        else:
            limit = [_less(f'{CAPACITY}{{signal="{signal}"}}', level)]
        lines = (f"{members} * on ({NODE}) group_left () (", *(f"  {each}" for each in limit), ")")
        yield _record(LIMIT, *lines, policy=policy, signal=signal)


def _less(capacity: str, level: Level) -> str:
    if level.amount and level.share:
        return f"{capacity} - clamp_min({capacity} * {level.share:g}, {level.amount})"
    return f"{capacity} - {level.amount}" if level.amount else f"{capacity} * (1 - {level.share:g})"
