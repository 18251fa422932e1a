"""What the flags of the controller manager and the API server mean for taint eviction, and how to change them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._values.container_flags import CommandLine
from .._values.errors import EvictionError
from .._values.releases import Release, has

MANAGER = "kube-controller-manager"
API_SERVER = "kube-apiserver"
CONTROLLER = "taint-eviction-controller"
CONTROLLERS = "controllers"
GATE = "SeparateTaintEvictionController"
SEPARATE_SINCE = (1, 29, 0)
DEFAULT_TOLERATION = 300
#: Each option, and the API server's flag for it.
TOLERATIONS = {
    "default_not_ready_toleration_seconds": "default-not-ready-toleration-seconds",
    "default_unreachable_toleration_seconds": "default-unreachable-toleration-seconds",
}


def stored(line: CommandLine, flag: str) -> str | None:
    """A flag's value as one text. `--controllers` adds up when repeated; of the others the last counts."""
    return ",".join(line.values(flag)) if flag == CONTROLLERS and line.values(flag) else line.value(flag)


def store(line: CommandLine, flag: str, value: str | None) -> None:
    if flag == CONTROLLERS and len(line.values(flag)) > 1:
        line.set(flag, None)
    line.set(flag, value)


def is_separate(line: CommandLine, release: Release | None) -> bool:
    """Whether the controller exists by itself. Otherwise the node lifecycle controller evicts."""
    return has(release, SEPARATE_SINCE) and line.gates().get(GATE, True)


def evicts(line: CommandLine, release: Release | None) -> bool:
    """Whether this controller manager deletes the pods that do not tolerate a NoExecute taint."""
    names = (CONTROLLER,) if is_separate(line, release) else ("node-lifecycle-controller", "nodelifecycle")
    return _selects(_entries(line), names)


def manager_flags(line: CommandLine, release: Release | None, enabled: bool) -> dict[str, str]:
    """The flags to write so that the controller is on or off. None are needed if it already is."""
    if evicts(line, release) == enabled:
        return {}
    if not is_separate(line, release):
        cause = f"has the feature gate {GATE} off" if has(release, SEPARATE_SINCE) else "is older than 1.29"
        raise EvictionError(
            "not_separate",
            f"This {MANAGER} {cause}, so taint eviction is part of its node lifecycle controller and has no switch.",
        )
    others = [entry for entry in _entries(line) if entry.removeprefix("-") != CONTROLLER]
    needed = [] if _selects(others, (CONTROLLER,)) == enabled else [CONTROLLER if enabled else f"-{CONTROLLER}"]
    return {CONTROLLERS: ",".join([*others, *needed]) or f"-{CONTROLLER}"}


def toleration_seconds(line: CommandLine) -> dict[str, int]:
    return {option: line.integer(flag, DEFAULT_TOLERATION) for option, flag in TOLERATIONS.items()}


def api_server_flags(line: CommandLine, wanted: Mapping[str, Any]) -> dict[str, str]:
    """The flags to write so that the default tolerations are as wanted."""
    return {
        TOLERATIONS[option]: str(wanted[option])
        for option, seconds in toleration_seconds(line).items()
        if wanted.get(option, seconds) != seconds
    }


def adds_tolerations(line: CommandLine) -> bool:
    """Whether the admission plugin that uses those seconds is on."""
    return "DefaultTolerationSeconds" not in ",".join(line.values("disable-admission-plugins")).split(",")


def _entries(line: CommandLine) -> list[str]:
    listed = stored(line, CONTROLLERS)
    return ["*"] if listed is None else [entry for entry in listed.split(",") if entry]


def _selects(entries: list[str], names: tuple[str, ...]) -> bool:
    """The first entry that names the controller decides; `*` counts only if none does."""
    return next((entry in names for entry in entries if entry.removeprefix("-") in names), "*" in entries)
