"""How koordlet evicts: its mode, gates and intervals, all of which are flags of its container."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._k8s.model.ownership import Ledger
from ..._values import lenient, releases
from ..._values.claims import TASK, Writer
from ..._values.container_flags import CommandLine, find_container
from ..._values.errors import EvictionError, Finding
from ..._values.releases import Release

MODE_FLAG = "only-evict-by-api"
MODE_SINCE = (1, 5, 0)
#: The eviction gates, all alpha and off by default, with the release that brought each.
GATES: dict[str, Release] = {
    "BEMemoryEvict": (0, 4, 0),
    "BECPUEvict": (0, 4, 0),
    "MemoryEvict": (1, 7, 0),
    "CPUEvict": (1, 7, 0),
    "MemoryAllocatableEvict": (1, 8, 0),
    "CPUAllocatableEvict": (1, 8, 0),
}
#: Option name: flag and default, in seconds.
INTERVALS = {
    "memory_evict_interval": ("memory-evict-interval-seconds", 1),
    "cpu_evict_interval": ("cpu-evict-interval-seconds", 1),
    "memory_evict_cool_time": ("memory-evict-cool-time-seconds", 4),
    "cpu_evict_cool_time": ("cpu-evict-cool-time-seconds", 20),
}
_INTERVALS_SINCE = (0, 6, 0)
_SWITCHES = frozenset(
    {
        MODE_FLAG,
        "alsologtostderr",
        "disable-query-kubelet-config",
        "disable-unset-cpu-quota",
        "enable-node-metric-report",
        "enable-nri-runtime-hook",
        "enable-pprof",
        "kubelet-insecure-tls",
        "logtostderr",
    }
)


@dataclass(frozen=True)
class EvictorOptions:
    """What the user asked for: values by gate name or flag name."""

    settings: Mapping[str, bool | int]
    prune: bool
    version: object = None
    writer: Writer = TASK

    @classmethod
    def parse(cls, params: Mapping[str, Any], writer: Writer = TASK) -> EvictorOptions:
        settings: dict[str, bool | int] = {}
        if not lenient.is_blank(params.get("mode")):
            settings[MODE_FLAG] = lenient.choice(params["mode"], "mode", ("api", "kill")) == "api"
        for name, value in lenient.pairs(params.get("feature_gates"), "feature_gates"):
            gate = lenient.choice(name, "feature_gates", GATES)
            enabled = lenient.boolean(value, f"feature_gates.{gate}")
            if settings.setdefault(gate, enabled) != enabled:
                raise lenient.invalid("feature_gates", gate, "is given as both true and false; keep one")
        for option, (flag, _default) in INTERVALS.items():
            if not lenient.is_blank(params.get(option)):
                settings[flag] = lenient.whole_seconds(params[option], option)
        absent = params.get("state") == "absent"
        return cls({} if absent else settings, absent or bool(params.get("exclusive")), params.get("version"), writer)


class Koordlet:
    """The koordlet of a pod, or of a DaemonSet's template."""

    def __init__(self, pod_spec: Mapping[str, Any], owner: str, version: object = None) -> None:
        self.container = find_container(pod_spec, "koordlet", owner)
        self.release = releases.release_of(self.container.get("image"), version)
        self._line = CommandLine(self.container, "koordlet", _SWITCHES, stops_at_operand=True)

    @property
    def mode(self) -> str:
        return "api" if self._line.switch(MODE_FLAG, False) else "kill"

    def settings(self) -> dict[str, Any]:
        """What is in effect, defaults included."""
        gates = {gate: self._effective(gate) for gate, since in GATES.items() if releases.has(self.release, since)}
        intervals = {option: self._effective(flag) for option, (flag, _default) in INTERVALS.items()}
        return {"mode": self.mode, "feature_gates": gates, **intervals}

    def apply(self, options: EvictorOptions, ledger: Ledger) -> None:
        """Edit the container. What is already in effect, if only by default, is not spelled out."""
        differing = {key: value for key, value in options.settings.items() if self._effective(key) != value}
        releases.require("koordlet", self.release, {key: _since(key) for key in differing}, "would not start")
        wanted: dict[str, Any] = {
            key: value if key in GATES else str(value).lower() for key, value in differing.items()
        }
        # What is in effect is wanted as it is written, so that a policy keeps it.
        wanted = {**{key: self._stored(key) for key in options.settings if key in ledger.entries}, **wanted}
        writes = ledger.plan_for(options.writer, self._stored, wanted, lambda _key: options.prune)
        for key, value in writes.items():
            if key not in GATES:
                self._line.set(key, value)
                continue
            self._line.set_gate(key, value)
            if self._stored(key) != value:
                raise EvictionError(
                    "unreadable_command",
                    f"koordlet takes the gate {key} from an environment variable. Change it there.",
                )

    def findings(self) -> list[Finding]:
        """What an operator would not expect of these settings."""
        settings = self.settings()
        gates = [gate for gate, enabled in settings["feature_gates"].items() if enabled]
        found = []
        for resource in ("Memory", "CPU"):
            own = [gate for gate in gates if resource in gate]
            option = f"{resource.lower()}_evict_interval"
            if own and settings[option] <= 0:
                found.append(Finding("evictor_idle", f"{option} is {settings[option]}, so {own[0]} never runs."))
            if len(own) == 1 and self.release == (1, 7, 0):
                message = f"koordlet 1.7.0 runs both BE{resource}Evict and {resource}Evict when only {own[0]} is on."
                found.append(Finding("sibling_gate_runs", message))
        return found

    def _stored(self, key: str) -> bool | str | None:
        return self._line.gates().get(key) if key in GATES else self._line.value(key)

    def _effective(self, key: str) -> bool | int:
        if key in GATES:
            gates = self._line.gates()
            return gates.get(key, gates.get("AllAlpha", False)) and releases.has(self.release, GATES[key])
        if key == MODE_FLAG:
            return self._line.switch(key, False)
        return self._line.integer(key, dict(INTERVALS.values())[key])


def _since(key: str) -> Release:
    return GATES.get(key, MODE_SINCE if key == MODE_FLAG else _INTERVALS_SINCE)
