"""Kind ``imagefs``: a hog fills the runtime's filesystem past its imagefs.available threshold."""

from __future__ import annotations

from ..._kubelet.model import signals
from ..._values.errors import EvictionError
from ..hogs import CANNOT_WRITE, SCRATCH, Hog
from ..model.pressure import Limit
from .pressure import PressureDrill


class ImagefsDrill(PressureDrill):
    """Where images have a filesystem of their own, a pod reaches it only through its writable layer."""

    signal = signals.IMAGEFS
    resource = "disk"

    directory = SCRATCH

    def hog(self) -> Hog:
        return Hog(self.resource, self.cap, self.directory, root=self.directory == "/")

    def start_probes(self) -> None:
        """Try the image's /tmp first. Without one, only user 0 can write to the layer."""
        drill = self.drill
        if signals.same_filesystem(self.observed, "nodefs", "imagefs"):
            super().start_probes()
            return
        self.directory, drill.namespace.security = "/tmp", "baseline"
        if self._start_writing():
            return
        drill.note("The image has no /tmp to write to, so the hog runs as user 0")
        drill.probes.remove()
        self.directory = "/"
        try:
            super().start_probes()
        except EvictionError as error:
            if error.code != "probe_not_admitted":
                raise
            remedy = "Choose an image with a /tmp, such as busybox, or a namespace at the baseline Pod Security level."
            text = f"The image has no /tmp to write to, and a hog that runs as user 0 was refused. {remedy}"
            raise EvictionError(error.code, f"{text} {error.message}") from error

    def _start_writing(self) -> bool:
        """Start the probes, and tell whether the hog could write. It may be reported as running before it has tried."""
        drill, probes = self.drill, self.drill.probes

        def refused() -> bool:
            return "hog" in probes.fates and probes.fates["hog"].reason == f"exit code {CANNOT_WRITE}"

        try:
            super().start_probes()
        except EvictionError:
            if not refused():
                raise
        drill.until(lambda fates: fates["hog"].ended or probes.holds("hog", 0), drill.settings.start_timeout)
        return not refused()

    def limit(self) -> Limit | None:
        if signals.CONTAINERFS in self.observed and not signals.same_filesystem(
            self.observed, "containerfs", "imagefs"
        ):
            raise EvictionError("unsupported_node", "Only images are stored on imagefs here, so no pod can fill it.")
        return super().limit()
