"""Kind ``imagefs``: a hog fills the runtime's filesystem past its imagefs.available threshold."""

from __future__ import annotations

from ..._kubelet.model import signals
from ..._values.errors import EvictionError
from ..hogs import SCRATCH, Hog
from ..model.pressure import Limit
from .pressure import PressureDrill


class ImagefsDrill(PressureDrill):
    """Where images have a filesystem of their own, a pod reaches it only through its writable layer."""

    signal = signals.IMAGEFS
    resource = "disk"

    def hog(self) -> Hog:
        shared = signals.same_filesystem(self.observed, "nodefs", "imagefs")
        return Hog(self.resource, self.cap, SCRATCH if shared else "/tmp")

    def limit(self) -> Limit | None:
        if signals.CONTAINERFS in self.observed and not signals.same_filesystem(
            self.observed, "containerfs", "imagefs"
        ):
            raise EvictionError("unsupported_node", "Only images are stored on imagefs here, so no pod can fill it.")
        return super().limit()
