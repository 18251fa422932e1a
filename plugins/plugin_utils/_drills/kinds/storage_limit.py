"""Kind ``storage_limit``: pods over an emptyDir, pod or container limit are evicted, and pods under them are not."""

from __future__ import annotations

from ..._k8s import nodes
from ..._values.errors import EvictionError, Finding
from ..._values.quantity import MEBIBYTE
from ..hogs import SCRATCH
from ..manifests import Probe
from ..model.verdicts import Cause, Judgement
from .base import Kind

_TARGETS = {
    "volume": Cause("the emptyDir limit", words="EmptyDir volume"),
    "whole": Cause("the pod limit", words="exceeds the total limit"),
    "container": Cause("the container limit", words="exceeded its local ephemeral storage limit"),
}


def _write(kibibytes: int) -> str:
    return f"$B dd if=/dev/urandom of={SCRATCH}/fill bs=1k count={kibibytes}"


def _log(kibibytes: int) -> str:
    return f"$B yes $($B printf %01023d 0) | $B head -n {kibibytes}"


class StorageLimitDrill(Kind):
    """The probes write a few MiB, so the node comes under no pressure."""

    # The kubelet starts measuring a new pod's volumes within a minute, and measures again every one to two.
    timeout = survival = 200

    def plan(self) -> list[Finding]:
        config = nodes.configz(self.drill.api, self.drill.node_name)
        if config.get("localStorageCapacityIsolation") is False and self.drill.expect == "evicted":
            raise EvictionError(
                "isolation_disabled", "The kubelet enforces no storage limit: localStorageCapacityIsolation is false."
            )
        return []

    def run(self) -> Judgement:
        drill = self.drill
        roomy = 8 * MEBIBYTE
        drill.begin("Started pods that write past their limits")
        drill.start(
            Probe("volume", grace=1, first=_write(2048), scratch=MEBIBYTE),
            Probe("whole", grace=1, first=_write(2048), scratch=roomy, storage_limits=[MEBIBYTE]),
            # Logs count against a container. The second container keeps the pod within its total.
            Probe("container", grace=1, first=_log(2048), storage_limits=[MEBIBYTE, roomy]),
            Probe("control", first=f"{_write(512)}; {_log(512)}", scratch=MEBIBYTE, storage_limits=[2 * MEBIBYTE]),
        )
        drill.until(lambda fates: drill.settled(fates, _TARGETS))
        return drill.judge(_TARGETS)
