"""What the playbooks verify and cleanup do to a node."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from .._drills.losses import WorkloadWatch
from .._drills.model.results import DrillResult, kept, story
from .._drills.model.workload import AT_RISK, not_drained
from .._drills.staging import NodeDrills
from .._k8s import nodes
from .._k8s.model.pod_losses import Loss
from .features import Features, must
from .model.run import UNREACHABLE, Drills, HostOutcome, Job


def drains_first(features: Features, job: Job, node: str) -> bool:
    if not (job["playbook"] == "verify" and job["drills"] and job["drills"]["drains"]):
        return False
    return job["options"]["drain"] == "always" or bool(not_drained(nodes.pods_on(features.task.api, node)))


def run_drills(features: Features, job: Job, node: str) -> HostOutcome:
    """A drill that fails is a result like any other. One that costs a real pod or the kubelet is a casualty."""
    asked, results = cast(Drills, job["drills"]), []

    is_preview = features.task.check_mode and drains_first(features, job, node)

    def call(module: str, options: dict[str, Any]) -> dict[str, Any]:
        if not is_preview:
            return features.call(module, options, job)
        # The pods that the guards would name will have gone.
        drained = {"allow": [AT_RISK]} if module == "eviction_check" else {"assume_drained": True}
        result = features.call(module, {**options, **drained}, job, warns=False)
        return {**result, "findings": [each for each in result.get("findings", ()) if each["code"] != AT_RISK]}

    def watch() -> Callable[[], list[Loss]]:
        return WorkloadWatch(features.task.api, node).losses

    options = {**asked["check"], "node": node}, {**asked["restart"], "node_name": node}
    drills = NodeDrills(call, watch, *options, asked["staging"], features.task.check_mode)
    outcome = HostOutcome(state="unchanged")
    if is_preview:
        must(features.call("pod_evict", {**(job["drain"] or {}), "nodes": [node]}, job))
        features.show(f"{node} would be drained first.")
    for kind in asked["kinds"]:
        results.append(result := drills.run(kind))
        after = "" if result["seconds"] is None else f" ({result['seconds']:.1f} s)"
        first, *probes = story(result)
        features.show("\n  ".join([first + after, *(probes if "code" in result else ())]))
        if "code" in result and (result.get("lost_pods") or result["code"] == "kubelet_failed"):
            outcome["casualty"] = job["policy"]
            break
    if failed := [each for each in results if "code" in each]:
        outcome["state"] = "unreachable" if failed[0]["code"] == UNREACHABLE else "failed"
        outcome.update({"code": failed[0]["code"], "msg": " ".join(each["msg"] for each in failed)})
    else:
        said = ", ".join(f"{each['kind']} {'passed' if each['passed'] else 'not run'}" for each in results)
        outcome["note"] = said if any(each["passed"] for each in results) else "not drilled"
    return {**outcome, "drills": results}


def drill_results(job: Job | None, outcome: HostOutcome) -> list[DrillResult]:
    """A host that was refused before its drills stays in the report, with that reason for each."""
    if "drills" in outcome or "code" not in outcome or not (job and job["drills"]):
        return outcome.get("drills", [])
    node, failure = outcome.get("node", job["node"]), {"failed": True, "code": outcome["code"], "msg": outcome["msg"]}
    return [kept(kind, node, job["drills"]["check"]["expect"], failure) for kind in job["drills"]["kinds"]]


def clean_up(features: Features, job: Job, node: str, done: list[str]) -> None:
    # It would warn that it leaves the other hosts' objects alone.
    result = must(features.call("eviction_cleanup", {"nodes": [node]}, job, warns=False))
    done += ["leftovers removed"] if result["changed"] else []
    if result["staged_nodes"]:
        ending = {**cast(Drills, job["drills"])["restart"], "node_name": node, "state": "no_trial"}
        must(features.call("kubelet_eviction", ending, job))
        done.append("staged settings ended")
