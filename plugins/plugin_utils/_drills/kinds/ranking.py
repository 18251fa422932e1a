"""Kind ``ranking``: under memory pressure the kubelet goes by requests, then priority, and only then by size."""

from __future__ import annotations

from ..._values.errors import EvictionError
from ..._values.quantity import approximate_bytes
from ..manifests import Probe
from ..model.pressure import HogSize
from .memory import MemoryDrill


class RankingDrill(MemoryDrill):
    """The hog must go although ``bulky`` holds more, and although the control has as low a priority."""

    def probes(self) -> list[Probe]:
        return [
            Probe("hog", self.hog(), priority=0, grace=1),
            Probe("bulky", self.hog(), priority=1, grace=1),
            Probe("control", priority=0, grace=1),
        ]

    def preload(self, size: int) -> int:
        """The kubelet has to know that ``bulky`` is the larger, or sparing it would prove nothing."""
        share = size * 11 // 20
        self.drill.probes.grow("bulky", share)
        self.await_figures("bulky", share)
        self.drill.note(f"The bulky pod holds {approximate_bytes(share)}")
        return share

    def size_hog(self) -> HogSize | None:
        """Pass the limit narrowly: evicting the smaller pod alone has to end the pressure, with room to spare."""
        sized = super().size_hog()
        if sized and sized.limit.reclaim > sized.limit.distance // 8:
            raise EvictionError(
                "threshold_out_of_reach",
                "The minimum reclaim would take both hogs, which hides their order. Let role verify stage a threshold.",
            )
        return sized and HogSize(sized.limit, min(sized.overshoot, sized.limit.distance // 4))
