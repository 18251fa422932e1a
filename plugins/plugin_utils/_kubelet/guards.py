"""Gathers what the guards need from the node and the cluster, and what the change must do besides writing files."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from ...module_utils._node import host
from ...module_utils._node.kubelet_facts import CHECKPOINTS
from .._k8s.model.pods import Pod, exempt, kubelet_uid
from .._node_action import Step
from .._values.errors import Finding
from .model import guards as rules
from .model import restart
from .model.signals import PID
from .model.start_up import FAIL_CGROUP_V1_DEFAULT, FAIL_CGROUP_V1_FIELD, StartUp
from .model.version import minor_of
from .observation import Observed
from .plan import Plan, unapplied_changes
from .sources import Sources


@dataclass(frozen=True)
class Assessment:
    guards: list[Finding]
    stale_checkpoints: list[str]
    unready_workloads: Sequence[str] = ()

    @property
    def doomed(self) -> dict[str, set[str]]:
        """By the code of each guard that puts pods at risk, their UIDs."""
        found: dict[str, set[str]] = {}
        for guard in self.guards:
            if isinstance(guard, rules.Guard):
                found.setdefault(guard.code, set()).update(guard.pods)
        return found


def assess(seen: Observed, plan: Plan, step: Step, *, drained: bool = False, again: bool = False) -> Assessment:
    """Judge a restart on the new settings against the node as it is now, or as a drain would leave it.

    `again` says that it follows another at once, which has already cost whatever volumes and probes can cost.
    """
    old, new, state = seen.running, plan.review, node_state(seen, seen.pods)
    if drained:
        state = restart.drained(state)
    evictable = rules.uids(pod for pod in seen.pods if not exempt(pod))
    guards = start_guards(seen, plan.after)
    guards += (
        rules.Guard(each.code, each.message, evictable)
        for each in rules.breaches(old.settings, new.settings, seen.signals)
    )
    guards += restart.guards(state, old, new)
    if not again:
        guards += running_pod_guards(seen, state.pods, step)
    before, after = (rules.with_driver(each.settings, seen.facts.host) for each in (old, new))
    if enforced := rules.enforced_cgroups(after):
        guards += rules.cgroup_problems(before, after, step("cgroups", paths=list(enforced)))
    stale = []
    for manager, name in CHECKPOINTS.items():
        path = f"{seen.facts.root_dir}/{name}"
        checkpoint = _checkpoint(seen, path)
        if drained:  # The kubelet frees what it had pinned for the pods that go.
            checkpoint["entries"] = set(map(kubelet_uid, state.pods)).intersection(checkpoint.get("entries") or ())
        if found := rules.checkpoint_problems(manager, path, checkpoint, old.settings, new.settings):
            stale.append(path)
            guards += [found, *rules.undrained(state.pods if seen.api else None)]
    guards += unapplied_changes(seen, plan)
    if seen.facts.stopped:
        remedy = "The change would start it. Find out why it was stopped, and start it first."
        guards.append(Finding("kubelet_stopped", f"Someone has stopped {seen.facts.unit}. {remedy}"))
    if not seen.api:
        guards += rules.without_cluster_access(old.allocatable, new.allocatable)
    return Assessment(list(dict.fromkeys(guards)), stale, _unready_workloads(seen, state.pods))


def running_pod_guards(seen: Observed, pods: Sequence[Pod], step: Step | None) -> list[rules.Guard]:
    """What mounting and probing these pods again would cost. A kubelet that is down supervises none as it is."""
    if not (seen.api and seen.node and pods):
        return []
    # Imported here, as Ansible compiles what it imports on every run and most runs change nothing.
    from .running_pods import RunningPods

    found = RunningPods(seen.api).guards(seen.node, pods, resets_probes(seen), step, seen.facts.time or None)
    return [each for each in found if seen.reachable or each.code == "startup_probe_fails"]


def _unready_workloads(seen: Observed, pods: Sequence[Pod]) -> list[str]:
    from .model.probes import unready_workloads

    return unready_workloads(pods) if resets_probes(seen) else []


def resets_probes(seen: Observed) -> bool:
    from .model.probes import are_reset

    return are_reset(minor_of(seen.facts.version), seen.configz or {})


def node_state(seen: Observed, pods: Sequence[Pod]) -> restart.NodeState:
    """The node as its next kubelet would find it. That counts the huge pages anew, so the host's figures lead."""
    _available, max_pids = seen.facts.signals.get(PID, (0, 0))
    return restart.NodeState(seen.node or {}, pods, seen.summary, seen.facts.capacity, seen.facts.host, max_pids)


def start_guards(seen: Observed, sources: Sources, releases_ahead: int = 0) -> list[Finding]:
    """Why the installed kubelet, or a later release, would exit on this host with these files."""
    start = _start_up(sources, releases_ahead)
    # A launcher may pass settings that no file shows. They hold as long as nobody has edited the files.
    hidden = {} if seen.edited_since_start else seen.configz or {}
    unmet = host.problems(cast("host.HostFacts", seen.facts.host), _needs(start, hidden))
    return [*(Finding(*each) for each in unmet), *start.refusals()]


def start_needs(sources: Sources, running: Mapping[str, Any] | None = None) -> host.Needs:
    """What a kubelet started on these files asks of its host. `running` is a /configz, for what they leave open."""
    return _needs(_start_up(sources), running or {})


def _start_up(sources: Sources, releases_ahead: int = 0) -> StartUp:
    documents = [document for _path, document in sources.documents()]
    return StartUp(minor_of(sources.facts.version) + releases_ahead, documents, sources.flags())


def _needs(start: StartUp, running: Mapping[str, Any]) -> host.Needs:
    protects = running.get("protectKernelDefaults", False)
    refuses_v1 = start.switch("failCgroupV1", "--fail-cgroupv1", start.minor >= FAIL_CGROUP_V1_DEFAULT)
    return {
        "fail_swap_on": start.switch("failSwapOn", "--fail-swap-on", running.get("failSwapOn", True)),
        "protect_kernel_defaults": start.switch("protectKernelDefaults", "--protect-kernel-defaults", protects),
        "fail_cgroup_v1": refuses_v1 and start.minor >= FAIL_CGROUP_V1_FIELD,
        "limited_swap": start.field("memorySwap.swapBehavior") == "LimitedSwap",
    }


def _checkpoint(seen: Observed, path: str) -> dict[str, Any]:
    try:
        checkpoint = json.loads(seen.sources.text(path))
    except ValueError:
        return {}
    return checkpoint if isinstance(checkpoint, dict) else {}
