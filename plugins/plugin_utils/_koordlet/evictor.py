"""Changes the flags of the koordlet DaemonSet: observe, plan, apply, verify."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from .. import _option_types as option_types
from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model.ownership import ANNOTATION, Ledger, annotate, annotation, helm_findings
from .._k8s.task import Task
from .._k8s.workloads import Rollout, is_underway
from .._values import lenient, releases
from .._values.container_flags import find_container, words_of
from .._values.errors import EvictionError, Finding, enforce
from .model.evictor import MODE_FLAG, EvictorOptions, Koordlet

_HELM_REMEDY = "Its chart has a value only for the gates (koordlet.features), so run this task after each upgrade."
GUARDS = ("eviction_not_permitted", "permission_unverified", "webhook_rule", "already_breached")
ARGUMENT_SPEC: dict[str, Any] = {
    "mode": option_types.one_of(("api", "kill")),
    "feature_gates": option_types.mapping(),
    "memory_evict_interval": option_types.text(),
    "cpu_evict_interval": option_types.text(),
    "memory_evict_cool_time": option_types.text(),
    "cpu_evict_cool_time": option_types.text(),
    "namespace": {"type": "str", "default": "koordinator-system"},
    "name": {"type": "str", "default": "koordlet"},
    "version": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "exclusive": {"type": "bool", "default": False},
    "wait": {"type": "bool", "default": True},
    "timeout": option_types.text(default="10m"),
    "allow": option_types.some_of(GUARDS),
}

#: Both modules accept all of these, as the role gives them one list.


def nothing_to_restore(task: Task, code: str, what: str) -> dict[str, Any]:
    """The result of `state: absent` where the object is missing, which a mistyped namespace looks like too."""
    finding = Finding(code, f"The cluster at {task.api.host} has no {what}, so nothing was restored.")
    task.warn(finding.message)
    return {"changed": False, "msg": finding.message, "findings": [finding.as_dict()]}


def daemonset_path(namespace: str, name: str) -> str:
    return paths.resource("apps/v1", "daemonsets", name, namespace=namespace)


def koordlet_of(daemonset: Mapping[str, Any], version: object = None) -> Koordlet:
    return Koordlet(daemonset["spec"]["template"]["spec"], f"DaemonSet {daemonset['metadata']['name']}", version)


def configure(task: Task) -> dict[str, Any]:
    """Carry out a koordlet_evictor task."""
    params, options = task.params, EvictorOptions.parse(task.params, task.writer)
    timeout = lenient.seconds(params["timeout"], "timeout")
    allow = lenient.codes(params["allow"], "allow", GUARDS)
    task.limit(timeout)
    path = daemonset_path(params["namespace"], params["name"])
    before = task.api.find(path)
    if before is None:
        what = f"DaemonSet {params['namespace']}/{params['name']}"
        if params["state"] == "absent":
            return nothing_to_restore(task, "koordlet_not_found", what)
        raise EvictionError("koordlet_not_found", f"There is no {what}. Set `namespace` and `name` to koordlet's.")
    after = with_flags(before, options)
    restarts = after["spec"] != before["spec"]
    findings = _findings(after, options, restarts)
    if (
        koordlet_of(after).mode == "api"
        and params["state"] == "present"
        and (options.settings or not task.writer.is_policy)
        and (restarts or MODE_FLAG in options.settings)
    ):
        findings += enforce(permission_findings(task.api, after), allow, task.prefix)

    rolls = before["spec"].get("updateStrategy", {}).get("type") != "OnDelete"
    if restarts and not rolls:
        findings.append(Finding("manual_rollout", "The update strategy is OnDelete: pods change only when deleted."))
    if params["state"] == "present" and before.get("status", {}).get("desiredNumberScheduled") == 0:
        findings.append(Finding("koordlet_not_running", "The DaemonSet selects no node, so no pod has these settings."))
    if not task.check_mode:
        waits = params["wait"] and rolls and (restarts or is_underway(before))
        rollout = Rollout(task.api, path, _command_line, timeout) if waits else None
        before, after = _write(task.api, path, options)
        if rollout:
            findings += rollout.findings()
            rollout.finish((lambda: _restore(task.api, path, before, after)) if restarts else None)
    for finding in findings:
        task.warn(finding.message)
    koordlet = koordlet_of(after, options.version)
    return {
        "changed": _owned(after) != _owned(before),
        **koordlet.settings(),
        "version": releases.describe(koordlet.release),
        "findings": [finding.as_dict() for finding in findings],
        "diff": {"before": _shown(before), "after": _shown(after)},
    }


def permission_findings(api: Api, daemonset: Mapping[str, Any]) -> list[Finding]:
    """Ask the API server whether koordlet's ServiceAccount may evict pods in every namespace."""
    namespace = daemonset["metadata"]["namespace"]
    account = daemonset["spec"]["template"]["spec"].get("serviceAccountName") or "default"
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {
            "user": f"system:serviceaccount:{namespace}:{account}",
            "groups": ["system:serviceaccounts", f"system:serviceaccounts:{namespace}", "system:authenticated"],
            "resourceAttributes": {"verb": "create", "resource": "pods", "subresource": "eviction"},
        },
    }
    who = f"ServiceAccount {namespace}/{account}"
    try:
        answer = api.create(paths.resource("authorization.k8s.io/v1", "subjectaccessreviews"), review)
    except ApiError as error:
        if error.status != 403:
            raise
        return [Finding("permission_unverified", f"Cannot tell whether {who} may evict pods: {error.message}")]
    if answer["status"]["allowed"]:
        return []
    message = f"{who} may not create pods/eviction, so in api mode koordlet evicts nothing. Add it to its ClusterRole."
    return [Finding("eviction_not_permitted", message)]


def with_flags(daemonset: Object, options: EvictorOptions) -> Object:
    draft = copy.deepcopy(daemonset)
    koordlet_of(draft, options.version).apply(options, Ledger(draft))
    return draft


def _findings(daemonset: Object, options: EvictorOptions, restarts: bool) -> list[Finding]:
    koordlet = koordlet_of(daemonset, options.version)
    found = koordlet.findings()
    if restarts and options.settings:
        found += helm_findings(daemonset, "DaemonSet", _HELM_REMEDY)
        if koordlet.release is None:
            image = koordlet.container.get("image")
            message = f"The image {image} names no release, so it is taken for the newest. Set `version` to be sure."
            found.append(Finding("unknown_version", message))
    return found


def _write(api: Api, path: str, options: EvictorOptions) -> tuple[Object, Object]:
    """Plan again on each attempt, so that a concurrent edit is kept. Returns the object before and after."""
    seen = []

    def edit(daemonset: Object) -> Object:
        seen.append(daemonset)
        return with_flags(daemonset, options)

    after = api.update(path, edit)
    return seen[-1], after


def _restore(api: Api, path: str, before: Object, after: Object) -> bool:
    """Put back the command line and its record, unless the command line is no longer the one written."""

    def edit(daemonset: Object) -> None:
        if _shown(daemonset) == _shown(after):
            container = koordlet_of(daemonset).container
            container.pop("command", None)
            container.pop("args", None)
            container.update(_shown(before))
            annotate(daemonset["metadata"], ANNOTATION, annotation(before["metadata"], ANNOTATION))

    return _shown(api.update(path, edit)) == _shown(before)


def _shown(daemonset: Object) -> dict[str, list[str]]:
    container = koordlet_of(daemonset).container
    return {key: container[key] for key in ("command", "args") if key in container}


def _owned(daemonset: Object) -> tuple[object, ...]:
    return _shown(daemonset), annotation(daemonset["metadata"], ANNOTATION)


def _command_line(pod: Mapping[str, Any]) -> list[str]:
    return words_of(find_container(pod["spec"], "koordlet", "A pod of the DaemonSet"))
