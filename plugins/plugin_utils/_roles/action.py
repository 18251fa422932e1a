"""The base of the private actions to which roles and playbooks hand their work."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from .._action import validated
from .._k8s.options import OPTIONS
from .._k8s.task import Task
from .._node_action import NodeAction
from .._policy.variables import HostVariables
from .._report.words import printable
from .._rollout.features import Features
from .._rollout.model.run import HostOutcome, Result
from .._rollout.model.summary import description
from .._values import lenient
from . import heartbeat

# Ansible loads an action in its main process. What only a worker imports is compiled again for every host.
with suppress(ImportError):  # The first request says what to install.
    import urllib3  # noqa: F401

COLLECTION = "headroom.eviction"
#: By playbook or role, the module whose module_defaults say which cluster it works on.
_MODULES = {
    **dict.fromkeys(("configure", "revert", "kubelet"), "kubelet_eviction"),
    **dict.fromkeys(("drain", "maintenance"), "pod_evict"),
    **dict.fromkeys(("audit", "check"), "eviction_report"),
    "taints": "node_taint",
    "koordlet": "koordlet_evictor",
    "verify": "eviction_check",
    "cleanup": "eviction_cleanup",
    "explain": "eviction_history_info",
    "recommend": "eviction_sizing_info",
}


class RoleAction(NodeAction):
    """`host` is the one on which the task runs, though the task may serve all hosts of the play."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._task_vars = task_vars or {}
        self.host = HostVariables(str(self._task_vars["inventory_hostname"]), self._task_vars, self.templar)
        return super().run(tmp, task_vars)

    @cached_property
    def own(self) -> HostVariables:
        """The variables that were given for the run as a whole."""
        return HostVariables("The play", self.play_variables(), self.templar)

    def hosts(self, names: Iterable[str]) -> list[HostVariables]:
        def of(name: str) -> HostVariables:
            return self.host if name == self.host.name else HostVariables(name, self.host_variables(name), self.templar)

        return [of(str(name)) for name in names]

    def features(self, task: Task, playbook: str) -> Features:
        """Point the task at the cluster of this playbook or role. The engine's waits have deadlines of their own."""
        defaults = partial(self._defaults, playbook)
        access = {name: value for name, value in defaults(_MODULES[playbook]).items() if name in OPTIONS}
        task.params.update(validated(access, OPTIONS))
        task.state.deadline = None
        is_remote = not (self.connects_locally or self.host.raw("ansible_delegated_vars"))
        step, keep_alive = self.stepper(self._task_vars), partial(heartbeat.start, task)
        return Features(task, self.host.name, step, is_remote, defaults, self.say, keep_alive)

    def say(self, text: str) -> None:
        self.show(printable(text))

    def told(self, features: Features, outcome: HostOutcome) -> dict[str, Any]:
        """The result of a playbook's task. A failure is only told here, as it has to wait for the summary."""
        if "code" in outcome:
            self.say(f"{outcome['state']}: [{self.host.name}] {outcome['code']}")
        return {**combined(each for each in features.results if not each.get("failed")), "outcome": outcome}

    def _defaults(self, playbook: str, module: str) -> dict[str, Any]:
        """Ansible applies module_defaults to the action that a task names, which here is not the user's."""
        stated, names = self.module_defaults, (f"group/{COLLECTION}.all", f"{COLLECTION}.{module}")
        levels = self.host.render({name: stated[name] for name in names if name in stated})
        options = {option: value for values in levels.values() for option, value in (values or {}).items()}
        if playbook in ("verify", "cleanup"):  # These may hold secrets, so they are no part of the job.
            given = lenient.mapping(self.host.get("verify_options"), "verify_options")
            secret = (*OPTIONS, *(["host_cluster"] if module == "eviction_check" else []))
            options |= {name: value for name, value in given.items() if name in secret}
        return {**cluster_of(self.host), **options}


def cluster_of(host: HostVariables) -> dict[str, Any]:
    """The options that choose the host's cluster. Without any, the environment chooses it."""
    given = lenient.mapping(host.get("eviction_cluster"), "eviction_cluster")
    return {lenient.known_name(name, "eviction_cluster", OPTIONS): value for name, value in given.items()}


def combined(results: Iterable[Result]) -> dict[str, Any]:
    """Several results of a module as one."""
    found: dict[str, Any] = {"changed": False, "diff": []}
    for result in results:
        for key, value in result.items():
            if key == "diff":
                found[key] += [value] if result["changed"] else []
            elif key == "changed":
                found[key] |= bool(value)
            elif key in found and key == "msg":
                found[key] += f" {value}"
            elif key in found and isinstance(value, list):
                found[key] = [*found[key], *value]
            elif key not in ("failed", "skipped", "code"):
                found.setdefault(key, value)
    return found


def verdict(outcome: HostOutcome) -> dict[str, Any]:
    """The keys with which Ansible marks a host."""
    if "code" not in outcome:
        return {}
    mark = "unreachable" if outcome["state"] == "unreachable" else "failed"
    return {mark: True, "code": outcome["code"], "msg": description(outcome)}


def nothing_asked(role: str) -> Mapping[str, Any]:
    return {"skipped": True, "skip_reason": f"No variable of role {role} asks for anything."}
