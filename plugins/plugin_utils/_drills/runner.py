"""Runs a drill of any kind: plan, guard, lock, run, clean up, look at the real pods, and put the result together."""

from __future__ import annotations

from typing import Any

from .. import _option_types as option_types
from .._k8s import nodes, paths
from .._k8s.model import pods
from .._k8s.model.nodes import is_control_plane
from .._k8s.task import Task
from .._k8s.waiting import Deadline, poll
from .._karmada.resources import HOST_CLUSTER
from .._values import lenient
from .._values.errors import EvictionError, Finding
from . import marks, settings
from .drill import Drill
from .kinds import descheduler, koordlet
from .kinds.base import Kind
from .kinds.registry import KINDS
from .losses import WorkloadWatch
from .model import workload
from .model.verdicts import Judgement

ARGUMENT_SPEC: dict[str, Any] = {
    "kind": option_types.one_of(KINDS, required=True),
    "node": {"type": "str"},
    "expect": option_types.one_of(("evicted", "survives"), default="evicted"),
    "image": {"type": "str"},
    "namespace": {"type": "str"},
    "timeout": option_types.text(),
    "start_timeout": option_types.text(default="150"),
    "rate": option_types.text(default="20Mi"),
    "toleration_seconds": option_types.text(default="5"),
    "max_memory": option_types.text(default="1Gi"),
    "max_disk": option_types.text(default="4Gi"),
    "max_inodes": option_types.integer(default=50000),
    "max_pids": option_types.integer(default=1000),
    "koordlet": koordlet.OPTION,
    "descheduler": descheduler.OPTION,
    "host_cluster": HOST_CLUSTER,
    "skip_control_plane": {"type": "bool", "default": False},
    "propose_staging": {"type": "str", "choices": ["auto", "always"]},
    "allow": option_types.some_of(settings.GUARDS, default=[]),
}

NOT_RUN = "not_run"
_READY_SECONDS = 15  # a kubelet that was just restarted may report NotReady once
_STAGING_SECONDS = 30
#: What the requests may take while planning, while cleaning up, and beyond the probes' lifetime.
_STEP_SECONDS = 150


def check(task: Task) -> dict[str, Any]:
    """Return the result of a drill that passed; raise the same result for one that did not."""
    name = lenient.choice(task.params["kind"], "kind", KINDS)
    proposal = task.params["propose_staging"]
    drill = Drill(task, settings.read(task.params, task.environ))
    kind = KINDS[name](drill)
    task.limit(_STEP_SECONDS)
    if kind.needs_node and not drill.node_name:
        raise EvictionError("invalid_option", f"A drill of kind {name} needs the option node.")
    head = {"kind": name, "node": drill.node_name or None, "expect": drill.expect}
    details: dict[str, Any] = {}
    watch = None
    try:
        if kind.needs_node and task.params["skip_control_plane"] and is_control_plane(drill.node):
            return {**head, "skipped": True, "msg": f"{drill.node_name} is a control plane node and was left out."}
        if kind.needs_node:
            _check_node(drill)
        if kind.exclusive:
            marks.require_free(drill.node, drill.id)
        if proposal:
            return {**head, **_propose(drill, kind, always=proposal == "always")}
        drill.guard(kind.plan())
        judgement = Judgement(NOT_RUN, None, "Nothing stands in the way of this drill.")
        if not task.check_mode:
            watch = WorkloadWatch(drill.api, drill.node_name) if kind.needs_node else None
            task.limit(drill.lifetime + _STEP_SECONDS)
            judgement = _run(drill, kind)
    except EvictionError as error:
        judgement, details = Judgement(NOT_RUN, Finding(error.code, error.message)), error.details
    finally:
        task.limit(_STEP_SECONDS)
        leftover = drill.clean_up()
    if leftover:
        drill.warn(leftover)
    elif drill.timeline:
        drill.note("Cleaned up")
    judgement = judgement.unless(leftover)
    if watch:
        judgement = _look_afterwards(drill, kind, watch, judgement)
    result = {**details, **head, **_record(drill, judgement)}
    where = f"{name} drill" + (f" on {drill.node_name}" if drill.node_name else "")
    if judgement.failure:
        result["changed"] = bool(leftover or drill.lost_pods)
        raise EvictionError(judgement.failure.code, f"The {where} failed. {judgement.failure.message}", **result)
    if task.check_mode:
        return {**result, "passed": None, "skipped": True, "msg": judgement.summary}
    return {**result, "msg": judgement.summary}


def _check_node(drill: Drill) -> None:
    if drill.node["metadata"].get("labels", {}).get("kubernetes.io/os", "linux") != "linux":
        raise EvictionError("unsupported_node", "Probes run on Linux nodes only.")
    drill.namespace.standing()
    if not poll(lambda: pods.is_ready(nodes.get_node(drill.api, drill.node_name)), Deadline(_READY_SECONDS)):
        raise EvictionError("node_not_ready", "The node is not Ready, so it would run no probe.")


def _propose(drill: Drill, kind: Kind, always: bool) -> dict[str, Any]:
    options, guards = kind.propose(always)
    drill.guard(guards)
    if options:
        options["revert_after"] = drill.lifetime + _STAGING_SECONDS
    return {
        "staging": options,
        "staged": drill.staged,
        "staging_needed": drill.staged and not drill.staging_optional,
        "findings": [finding.as_dict() for finding in drill.findings],
    }


def _run(drill: Drill, kind: Kind) -> Judgement:
    if kind.exclusive:
        marks.lock(drill.api, drill.node_name, drill.id, drill.lifetime)
        drill.defer(lambda: drill.api.update(paths.nodes(drill.node_name), lambda node: marks.unmark(node, drill.id)))
        drill.defer(marks.keep_renewed(drill.api, drill.node_name, drill.id))
    return kind.run()


def _look_afterwards(drill: Drill, kind: Kind, watch: WorkloadWatch, judgement: Judgement) -> Judgement:
    """A lost pod outweighs whatever else went wrong, and is named first."""
    drill.task.limit(_STEP_SECONDS)
    try:
        drill.lost_pods = watch.losses(kind.evicts_through_api)
    except EvictionError as error:
        text = f"Whether the node has kept its pods is unknown: {error.message}"
        return judgement.unless(Finding(error.code, text))
    failure, warning = workload.weigh(drill.lost_pods, drill.settings.allow)
    if warning:
        drill.warn(warning)
    if failure is None:
        return judgement
    besides = f" {judgement.failure.message}" if judgement.failure else ""
    return Judgement(judgement.verdict, Finding(failure.code, failure.message + besides))


def _record(drill: Drill, judgement: Judgement) -> dict[str, Any]:
    return {
        "drill": drill.id,
        "passed": judgement.failure is None,
        "verdict": judgement.verdict,
        "seconds": drill.seconds,
        "staged": drill.staged,
        "threshold": drill.threshold,
        "evidence": {"pods": [], "events": [], **drill.evidence},
        "timeline": drill.timeline,
        "lost_pods": [loss.as_dict() for loss in drill.lost_pods],
        "findings": [finding.as_dict() for finding in drill.findings],
    }
