"""What a kind of drill has to provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from ..._values.errors import Finding
from ..drill import Drill
from ..model.verdicts import Judgement


class Kind(ABC):
    """One kind of drill. The runner calls ``plan``, enforces its guards, calls ``run`` and cleans up."""

    #: Seconds to wait for the eviction unless the user says otherwise.
    timeout: float = 120
    #: Seconds that a probe must last to have survived, unless the user says otherwise.
    survival: float = 25
    #: Whether the drill affects the whole node, so that two cannot share one.
    exclusive = False
    needs_node = True
    #: Whether its evictor could take real pods through the Eviction API, so that such an eviction is the drill's.
    evicts_through_api = False

    def __init__(self, drill: Drill) -> None:
        self.drill = drill
        drill.timeout = drill.settings.timeout or (self.survival if drill.expect == "survives" else self.timeout)

    def plan(self) -> list[Finding]:
        """Look without writing. Return the guards that fire; raise if the drill cannot work at all."""
        return []

    def propose(self, always: bool) -> tuple[dict[str, Any], list[Finding]]:
        """Return the options of ``kubelet_eviction`` to try out for this drill, if any, and the guards then."""
        return {}, []

    @abstractmethod
    def run(self) -> Judgement:
        """Start the probes, provoke the evictor and judge what follows."""
