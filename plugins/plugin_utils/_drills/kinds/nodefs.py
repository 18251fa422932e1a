"""Kind ``nodefs``: a hog fills the kubelet's filesystem past its nodefs.available threshold."""

from __future__ import annotations

from ..._kubelet.model import signals
from .pressure import PressureDrill


class NodefsDrill(PressureDrill):
    """The hog allocates files in an emptyDir, which the kubelet removes when the pod ends."""

    signal = signals.NODEFS
    resource = "disk"
