"""Kind ``pid``: a hog starts processes until the node is past its pid.available threshold."""

from __future__ import annotations

from ..._kubelet.model import signals
from .pressure import PressureDrill

_SPARE = 50  # for the pod's shells and its runtime


class PidDrill(PressureDrill):
    """The processes only sleep."""

    signal = signals.PID
    resource = "pids"

    @property
    def cap(self) -> int:
        """The user's cap, or what the kubelet's podPidsLimit leaves of it."""
        limit = self.config.get("podPidsLimit", -1)
        return min(super().cap, max(1, limit - _SPARE)) if limit > 0 else super().cap
