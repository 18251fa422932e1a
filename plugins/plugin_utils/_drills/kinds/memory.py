"""Kind ``memory``: a hog takes the node past its memory.available threshold."""

from __future__ import annotations

from ..._kubelet.model import signals
from .pressure import PressureDrill


class MemoryDrill(PressureDrill):
    """The hog holds anonymous memory, which the kernel cannot reclaim and frees at once when it ends."""

    signal = signals.MEMORY
    resource = "memory"
