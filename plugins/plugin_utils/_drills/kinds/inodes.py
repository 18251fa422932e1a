"""Kind ``inodes``: a hog takes the kubelet's filesystem past its nodefs.inodesFree threshold."""

from __future__ import annotations

from ..._kubelet.model import signals
from .pressure import PressureDrill


class InodesDrill(PressureDrill):
    """The hog creates empty files in an emptyDir."""

    signal = signals.NODEFS_INODES
    resource = "inodes"
