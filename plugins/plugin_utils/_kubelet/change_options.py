"""The options of kubelet_eviction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._values import lenient
from .._values.claims import TASK, Writer
from .managed_files import Settings
from .model.guards import GUARDS
from .model.wanted import Wanted


@dataclass(frozen=True)
class ChangeOptions:
    """The task's options, read and checked before the node is touched."""

    state: str
    wanted: Settings
    exclusive: bool
    write_to: str
    allow: list[str]
    revert_after: float | None
    timeout: float
    max_restarts: int
    queue_timeout: float
    lease_namespace: str
    assume_drained: bool = False
    #: The reservations that `sized` has yet to add to `wanted`.
    formulas: Mapping[str, str] = field(default_factory=dict)
    writer: Writer = TASK

    @classmethod
    def read(cls, params: Mapping[str, Any], writer: Writer = TASK) -> ChangeOptions:
        state = params["state"]
        wanted = Wanted.of_options(params)
        trial = (
            None
            if lenient.is_blank(params["revert_after"])
            else lenient.seconds(params["revert_after"], "revert_after")
        )
        timeout = lenient.seconds(params["timeout"], "timeout")
        for option, value in (("revert_after", trial), ("timeout", timeout)):
            if value is not None and value < 1:
                raise lenient.invalid(option, params[option], "must be a second or more")
        if trial and state != "present":
            raise lenient.invalid("revert_after", params["revert_after"], "only goes with state: present")
        return cls(
            state=state,
            wanted=dict(wanted.settings) if state == "present" else {},
            exclusive=state == "absent" or params["exclusive"],
            write_to=params["write_to"],
            allow=lenient.codes(params["allow"], "allow", GUARDS),
            revert_after=trial,
            timeout=timeout,
            max_restarts=lenient.integer(params["max_concurrent_restarts"], "max_concurrent_restarts", 0, 1000),
            queue_timeout=lenient.seconds(params["queue_timeout"], "queue_timeout"),
            lease_namespace=params["lease_namespace"],
            assume_drained=params["assume_drained"],
            formulas=wanted.formulas if state == "present" else {},
            writer=writer,
        )

    def sized(self, size: Mapping[str, Any]) -> ChangeOptions:
        """The options for a node of this size."""
        return replace(self, wanted=Wanted(self.wanted, self.formulas).for_size(size), formulas={})
