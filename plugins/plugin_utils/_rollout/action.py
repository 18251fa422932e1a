"""The base of the private actions to which roles and playbooks hand their variables."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure

from .._action import EvictionAction
from .._k8s.options import OPTIONS
from .._k8s.task import Task
from .._policy.variables import HostVariables
from .._values.errors import EvictionError
from .._values.masking import mask
from .cluster import cluster_of, of_one_cluster
from .model.summary import Stamp, State
from .play import Play

COLLECTION = "headroom.eviction"


class RoleAction(EvictionAction):
    """Subclasses give `work`, which reads the host's variables and calls public modules with `call`."""

    argument_spec: ClassVar[Mapping[str, Any]] = {}
    #: What the summary says was changed.
    subject: ClassVar[str] = ""
    #: Whether the action only plans or watches, so that its success says nothing of the hosts that register it.
    aside: ClassVar[bool] = False
    #: The public module whose module_defaults say which cluster `task.api` is.
    module: ClassVar[str] = ""

    @abstractmethod
    def work(self, task: Task, host: HostVariables) -> dict[str, Any]:
        """Do the role's work and return the result, or raise EvictionError."""

    @property
    def arguments(self) -> Mapping[str, Any]:
        access = {name: value for name, value in self._defaults(self.module).items() if name in OPTIONS}
        return {**access, **super().arguments}

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._task_vars = task_vars or {}
        self.play = Play(self, self._task_vars)
        self._stamp = Stamp(
            subject=self.subject, rehearsal=self.in_check_mode and not self._task_vars["ansible_check_mode"]
        )
        if self.aside:
            self._stamp["aside"] = True
        result = super().run(tmp, task_vars)
        if self.play.playbook:
            result["rollout"] = mask({**self._stamp, "run": self.play.run})
            # An unreachable host could neither halt the others nor go on to the summary.
            result.pop("unreachable", None)
        return result

    def execute(self, task: Task, task_vars: dict[str, Any]) -> dict[str, Any]:
        try:
            result = self.work(task, self.play.host)
        except EvictionError as error:
            result = error.as_result()
        for warning in result.pop("warnings", ()):
            task.warn(warning)
        # A failure of a task for all hosts ends the playbook, so the play that sums up would not be reached.
        if result.get("failed") and self.runs_once and self.play.playbook and "summary" not in result:
            self.sum_up(task, {**result, "rollout": self._stamp})
        return result

    def batch(self) -> list[HostVariables]:
        """The hosts of the batch, whether or not a `when` or a `rescue` lets them take part in this task."""
        return self.play.hosts(self._task_vars["ansible_play_batch"])

    def joined(self) -> list[HostVariables]:
        """The hosts of the batch that have entered this role, as its first task has marked them."""
        role = self._task_vars["role_uuid"]
        return of_one_cluster([host for host in self.batch() if host.raw("_eviction_joined") == role])

    def play_hosts(self) -> list[HostVariables]:
        """The hosts of all batches that have not failed."""
        return of_one_cluster(self.play.hosts(self._task_vars["ansible_play_hosts"]))

    def note(self, host: str, state: State, reason: str = "") -> None:
        """Tell the summary what became of a host for which the result as a whole does not speak."""
        self._stamp.setdefault("hosts", {})[host] = (state, reason)

    def note_changed(self, hosts: list[str]) -> None:
        """Tell the summary that of the hosts that share the result, it changed only these."""
        self._stamp["changed"] = hosts

    def pass_on(self, hosts: list[str], result: Mapping[str, Any], subject: str) -> None:
        """Give the summary a result for hosts that may not be in this task's batch."""
        if hosts:
            stamp = Stamp(subject=subject, rehearsal=self._stamp["rehearsal"])
            self._stamp.setdefault("passed_on", []).append((hosts, {**result, "rollout": stamp}))

    def say(self, line: str) -> None:
        """Add a line to the summary."""
        self._stamp.setdefault("lines", []).append(line)

    def call(self, module: str, arguments: Mapping[str, Any], check_mode: bool | None = None) -> dict[str, Any]:
        """Run a public module as a task in this one's place would, with the user's module_defaults."""
        options = {**self._defaults(module), **arguments}
        checking = self.in_check_mode if check_mode is None else check_mode
        try:
            return dict(self.run_action(f"{COLLECTION}.{module}", options, self._task_vars, checking))
        except AnsibleConnectionFailure as error:
            return {**EvictionError("host_unreachable", str(error)).as_result(), "unreachable": True}

    def with_node(self, task: Task, host: HostVariables) -> HostVariables:
        """The task's host as it would be after a task _find_node, for a fraction of the cost of one."""
        found = self.run_action(f"{COLLECTION}._find_node", {}, self._task_vars, True)
        for warning in found.get("warnings", ()):
            task.warn(warning)
        variables = {**host.variables, "_eviction_node": {"node_name": found.get("node_name")}}
        return HostVariables(host.name, variables, self.templar)

    def sum_up(self, task: Task, failure: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Show the summary of the run, and return the result with which the run ends."""
        from .closing import close

        result = close(task, self.play, failure)
        self.show("\n".join(result["summary"]))
        return result

    def _defaults(self, module: str) -> dict[str, Any]:
        """Ansible applies module_defaults to the action that a task names, which here is not the user's."""
        stated = self.module_defaults
        names = (f"group/{COLLECTION}.all", f"{COLLECTION}.{module}")
        levels = self.play.host.render({name: stated[name] for name in names if name in stated})
        options = {option: value for values in levels.values() for option, value in (values or {}).items()}
        return {**cluster_of(self.play.host), **options}


def nothing_asked(role: str) -> dict[str, Any]:
    return {"skipped": True, "skip_reason": f"No variable of role {role} asks for anything."}
