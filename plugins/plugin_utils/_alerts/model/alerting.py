"""The alerts. docs/runbook/alerts.md has a heading for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..._kubelet.model import signals
from ..._kubelet.model.nearness import NEAR
from ..._prometheus.model import promql, series
from . import audit_metrics
from .pools import UNKNOWN, Group
from .recording import EXPORTER, NODE, NODES, POOL, POOL_LABEL, RATIO, USED, Rule

_MEMORY = promql.one_of("signal", (signals.MEMORY, signals.ALLOCATABLE_MEMORY))
_DISK = 'signal=~"(node|image)fs.*"'
_WITH_POOL = f"* on ({NODE}) group_left (pool) group by ({NODE}, pool) ({POOL})"
_OOM = f"container_oom_events_total{{{series.ROOT}}}"
#: How long an eviction or a kill keeps its alert firing.
_RECENT = "10m"
_WAY = "{{ $labels.signal }} of {{ $labels.node }} is {{ $value | humanizePercentage }} of the way to its threshold"


def _audited(metric: str) -> str:
    """A target that has a label node of its own pushes the audit's aside."""
    return f'label_replace({metric}, "node", "$1", "exported_node", "(.+)")'


@dataclass(frozen=True)
class Alerts:
    #: The address of the runbook's page.
    runbook: str
    #: Seconds. With 0, there are no alerts about the audit.
    audit_max_age: int

    def rules(self, groups: Sequence[Group], pool_labels: Sequence[str]) -> list[Rule]:
        audit = self._audit() if self.audit_max_age else ()
        return [*self._before(), *self._after(), *audit, *self._absent(groups, pool_labels)]

    def _alert(self, name: str, summary: str, description: str, *lines: str, hold: str = "", **labels: str) -> Rule:
        return {
            "alert": name,
            "expr": "\n".join(lines),
            **({"for": hold} if hold else {}),
            "labels": {"severity": "warning", **labels},
            "annotations": {
                "summary": summary,
                "description": description,
                "runbook_url": f"{self.runbook}#{name.lower()}",
            },
        }

    def _before(self) -> Iterator[Rule]:
        """Memory runs out in seconds, so these do not wait. A window keeps them from flapping."""
        yield self._alert(
            "EvictionThresholdNear",
            "A node is close to an eviction threshold.",
            f"{_WAY}.",
            f"max_over_time({RATIO}{{{_MEMORY}}}[2m]) > {NEAR['memory']}",
            f"or max_over_time({RATIO}{{{_DISK}}}[2m]) > {NEAR['disk']}",
        )
        summary = "At the present rate, a node will cross an eviction threshold."
        yield self._alert(
            "EvictionThresholdApproaching",
            summary,
            f"{_WAY}, and will cross it within two minutes.",
            f"{RATIO} > 0.7 < 1 and {RATIO} + 120 * deriv({RATIO}[2m]) > 1",
            within="2m",
        )
        # The short window and the wait let a single step pass, such as the start of a large pod.
        yield self._alert(
            "EvictionThresholdApproaching",
            summary,
            f"{_WAY}, and will cross it within an hour.",
            f"{RATIO} > 0.5 < 1",
            *(f"and {RATIO} + 3600 * deriv({RATIO}[{window}]) > 1" for window in ("30m", "5m")),
            hold="10m",
            within="1h",
        )

    def _after(self) -> Iterator[Rule]:
        """The counter of evictions starts with the first, at 1. It then has fewer samples than the kubelet's name."""
        same_kubelet = "ignoring (eviction_signal, exported_node)"
        yield self._alert(
            "KubeletEvicting",
            "The kubelet is evicting pods.",
            "The kubelet of {{ $labels.node }} has evicted pods for {{ $labels.eviction_signal }}.",
            f"group by ({NODE}, eviction_signal) (",
            f"  increase(kubelet_evictions[{_RECENT}]) > 0",
            "  or kubelet_evictions > 0 and (",
            f"    count_over_time(kubelet_evictions[{_RECENT}])",
            f"      < {same_kubelet} group_left () count_over_time(kubelet_node_name[{_RECENT}])",
            f"    or kubelet_evictions and {same_kubelet} time() - process_start_time_seconds < 600",
            "  )",
            f") {_WITH_POOL}",
        )
        # cAdvisor counts a kill for the root only if the whole node ran out. One at the pods' limit needs the ratio,
        # as node-exporter also counts those at a container's own limit.
        pods, node = (
            f"max_over_time({promql.selector(RATIO, promql.equals('signal', signal))}[{_RECENT}]) > 1"
            for signal in (signals.ALLOCATABLE_MEMORY, signals.MEMORY)
        )
        yield self._alert(
            "KernelKilledBeforeEviction",
            "The kernel killed a process before the kubelet had freed memory.",
            "Memory ran out on {{ $labels.node }}, and the kernel chose what to kill.",
            f"group by ({NODE}) (",
            f"  increase({_OOM}[{_RECENT}]) > 0",
            f"  or (increase(node_vmstat_oom_kill[{_RECENT}]) > 0)",
            f"    * on (cluster, instance) group_left (node) {EXPORTER}",
            f"    and on ({NODE}) (",
            f"      {pods}",
            f"      or {node} unless on ({NODE}) {_OOM}",
            "    )",
            f") {_WITH_POOL}",
            severity="critical",
        )

    def _audit(self) -> Iterator[Rule]:
        yield self._alert(
            "EvictionPolicyDrift",
            "A node's settings differ from its eviction policy.",
            "At the last audit, {{ $labels.node }} differed from its policy in {{ $value }} of its settings.",
            f"max by ({NODE}) ({_audited(audit_metrics.DRIFT)}) > 0",
        )
        yield self._alert(
            "EvictionAuditStale",
            "The audit of the eviction policy has stopped running.",
            "The last audit was {{ $value | humanizeDuration }} ago.",
            f"time() - {audit_metrics.TIMESTAMP} > {self.audit_max_age}",
        )

    def _absent(self, groups: Sequence[Group], pool_labels: Sequence[str]) -> Iterator[Rule]:
        """One alert for each cause, however many nodes it hits."""

        def absent(name: str, description: str, *lines: str, hold: str = "2m") -> Rule:
            summary = "A series that the eviction alerts need is absent."
            return self._alert("EvictionSeriesAbsent", summary, description, *lines, hold=hold, series=name)

        def on_nodes(name: str, loss: str, remedy: str, nodes: str, hold: str = "2m") -> Rule:
            description = f"{{{{ $value }}}} of the nodes lack {name}, so {loss}. {remedy}"
            return absent(name, description, f"count by (cluster) ({nodes})", hold=hold)

        scraped = f"{POOL} and on ({NODE}) {series.CAPACITY}"
        measured = f'{POOL} and on ({NODE}) {USED}{{signal="{signals.MEMORY}"}}'
        yield absent(
            series.CAPACITY,
            "Nodes are not watched, as their kubelets' /metrics/cadvisor is not scraped with the label node.",
            f"count by (cluster) ({POOL} unless on ({NODE}) {series.CAPACITY}) or absent({NODES})",
            hold="5m",
        )
        yield on_nodes(
            series.WORKING_SET,
            "nothing warns of memory.available or of the kernel's kills",
            series.KEEP_CGROUPS,
            f"{scraped} unless ({measured})",
        )
        yield on_nodes(
            "container_oom_events_total",
            "the kernel's kills go unnoticed",
            series.KEEP_CGROUPS,
            f"{measured} unless on ({NODE}) {_OOM}",
        )
        yield on_nodes(
            "kubelet_node_name",
            "evictions go unnoticed",
            "Scrape the kubelets' /metrics.",
            f"{scraped} unless on ({NODE}) kubelet_node_name",
            hold="5m",
        )
        if any(
            signal.startswith(("nodefs", "imagefs"))
            for each in groups
            if each.limits
            for signal, _ in each.limits.levels
        ):
            yield on_nodes(
                "node_filesystem_avail_bytes",
                "nothing warns of full disks",
                "Run node-exporter on them.",
                f"{measured} unless on ({NODE}) {USED}{{{_DISK}}}",
                hold="15m",
            )
        if len({each.limits for each in groups if each.limits}) > 1:
            yield on_nodes(
                "kube_node_labels",
                "their pool is unknown and they are held to the lowest thresholds",
                "Write the rules again with these nodes in the inventory, or give kube-state-metrics "
                f"--metric-labels-allowlist=nodes=[{','.join(pool_labels)}].",
                f'{POOL}{{pool="{UNKNOWN}"}} unless on ({NODE}) {POOL_LABEL}{{value!=""}}'
                f' unless on ({NODE}) kube_node_role{{role=~"control-plane|master"}}',
                hold="15m",
            )
        if self.audit_max_age:
            yield absent(
                audit_metrics.TIMESTAMP,
                "No audit has reported, so drift goes unnoticed. Bring its audit.prom to node-exporter's textfile "
                "collector or a Pushgateway, or write the rules with alerts_audit_max_age=0.",
                f"absent({audit_metrics.TIMESTAMP})",
                hold="1h",
            )
            yield on_nodes(
                audit_metrics.DRIFT,
                "their drift goes unnoticed",
                "The last audit could not read them, and its report says why.",
                f"{POOL} and on ({NODE}) {_audited(audit_metrics.READ)} == 0",
                hold="15m",
            )
