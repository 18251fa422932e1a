"""Follows one signal and its node condition during a drill, and keeps the evidence."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from .._k8s import nodes, paths
from .._k8s.api import Api
from .._k8s.model.nodes import has_condition
from .._k8s.waiting import Deadline
from .._kubelet.model import signals

_SAMPLE_SECONDS = 2
_EVICTIONS = re.compile(r'^kubelet_evictions\{eviction_signal="([^"]+)"\} (\d+)$', re.MULTILINE)


class SignalWatch:
    """``read`` refreshes the attributes; the kubelet's summary is costly, so it is asked less often than the Node."""

    def __init__(self, api: Api, node: str, signal: str, available: int, note: Callable[[str], None]) -> None:
        self._api, self._node, self._signal, self._note = api, node, signal, note
        self.condition = signals.CONDITIONS[signal]
        self._taint = signals.pressure_taint(self.condition)
        self._next_sample = Deadline(0)
        self._counted = self._evictions()
        self.samples = [available]
        self.pressed = self.tainted = self.was_pressed = self.was_tainted = False

    @property
    def clear(self) -> bool:
        """Whether neither the condition nor its taint is on the node."""
        return not (self.pressed or self.tainted)

    def read(self) -> None:
        """Look at the node, and note what has changed."""
        node = nodes.get_node(self._api, self._node)
        pressed = has_condition(node, self.condition)
        if pressed != self.pressed:
            self._note(f"{self.condition} is {pressed}")
        self.pressed, self.was_pressed = pressed, self.was_pressed or pressed
        self.tainted = any(taint["key"] == self._taint for taint in node["spec"].get("taints") or ())
        self.was_tainted |= self.tainted
        if self._next_sample.expired:
            self._next_sample = Deadline(_SAMPLE_SECONDS)
            if seen := signals.observe(nodes.stats_summary(self._api, self._node)).get(self._signal):
                self.samples.append(seen.available)

    def evictions(self) -> dict[str, int]:
        """Return by signal how many evictions the kubelet has counted since the watch began."""
        return dict(self._evictions() - self._counted)

    def evidence(self) -> dict[str, Any]:
        """Return what was seen."""
        return {
            "condition": {"type": self.condition, "seen": self.was_pressed, "tainted": self.was_tainted},
            "lowest_available": min(self.samples),
            "recovered": self.clear,
        }

    def _evictions(self) -> Counter[str]:
        metrics = self._api.text(paths.nodes(self._node, "proxy/metrics"))
        return Counter({signal: int(count) for signal, count in _EVICTIONS.findall(metrics)})
