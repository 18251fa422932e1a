"""What a module gets to work with: its parameters, its mode, its deadline and the cluster."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._values.claims import TASK, Writer
from .._values.errors import EvictionError, Finding
from .access import Cluster
from .api import Api
from .connection import connect
from .exchange import TaskState
from .waiting import Deadline


@dataclass
class Task:
    """One run of a module. `environ` is the controller's environment under the task's `environment`."""

    params: dict[str, Any] = field(repr=False)
    check_mode: bool
    environ: Mapping[str, str] = field(repr=False)
    warn: Callable[[str], None]
    state: TaskState = field(default_factory=TaskState)
    #: The cluster behind `api`, once that has been asked for.
    used: Cluster | None = None
    #: What a role puts before an option's name, such as `drain_`, so that a remedy names the variable that works.
    prefix: str = ""
    #: The codes of the warnings that the user has accepted.
    accepted: Collection[str] = ()
    writer: Writer = TASK
    #: Whether a warning names its node. Ansible shows one that does not only once, under the first host that has it.
    names_subject: bool = True

    def advise(self, finding: Finding, subject: str = "") -> None:
        """Warn of a finding, with the code by which it can be accepted."""
        if finding.code not in self.accepted:
            self.warn(f"{subject}: " * bool(subject and self.names_subject) + f"{finding.message} [{finding.code}]")

    @cached_property
    def api(self) -> Api:
        """The cluster that the task's options, or else the environment, name."""
        api = connect(self.params, self.environ, self.warn, self.state)
        self.used = api.cluster
        return api

    @property
    def cluster(self) -> Cluster | None:
        """The cluster's name, without a request. None if nothing is configured; a broken configuration fails."""
        try:
            return self.api.cluster
        except EvictionError as error:
            if error.code == "no_cluster_access":
                return None
            raise

    @property
    def changed(self) -> bool:
        """Whether anything has been changed so far. Writes to the API set this; set it after any other change."""
        return self.state.changed

    @changed.setter
    def changed(self, value: bool) -> None:
        self.state.changed = value

    def limit(self, seconds: float) -> Deadline:
        """Bound every request of the task by one deadline, and return that for the task's own waiting."""
        self.state.deadline = Deadline(seconds)
        return self.state.deadline

    def connect(self, options: Mapping[str, Any]) -> Api:
        """A second cluster. The environment does not choose it, as it holds the first one's credentials."""
        return connect(options, {}, self.warn, self.state, plugin_environ=self.environ)
