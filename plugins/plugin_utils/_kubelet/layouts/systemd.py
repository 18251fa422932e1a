"""Any other unit that starts the kubelet itself."""

from __future__ import annotations

from .base import Layout


class Systemd(Layout):
    name = "systemd"
    rank = 1
