"""The base of the actions that change a kubelet for a role or a playbook."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._policy.host import WHOLE_DRAIN, drain_options
from .._policy.variables import HostVariables
from .action import RoleAction
from .care import Care
from .turn import Turn


class KubeletAction(RoleAction):
    subject = "kubelet"
    module = "kubelet_eviction"

    def turn(self, host: HostVariables, options: Mapping[str, Any]) -> Turn:
        drain = Care.of(host).drain
        return Turn(self.call, options, drain, {} if drain == "never" else drain_options(host, WHOLE_DRAIN))
