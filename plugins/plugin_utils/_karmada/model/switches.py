"""The switches of karmada-controller-manager that all have to be on before a NoExecute taint evicts anything."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from ..._values import releases
from ..._values.container_flags import CommandLine, find_container
from ..._values.releases import Release

PROGRAM = "karmada-controller-manager"
_TAINT_MANAGER = "enable-taint-manager"
_NO_EXECUTE = "enable-no-execute-taint-eviction"
_NO_EXECUTE_SINCE = (1, 14, 0)
#: Failover was on by default from 1.4, until 1.12 and these patch releases turned it off again.
_FAILOVER_OFF_FROM_PATCH = {(1, 9): 10, (1, 10): 8, (1, 11): 4}


class Switches(TypedDict):
    """Whether the controller evicts, and in `off` each setting that it would need."""

    version: str | None
    evicts: bool
    off: list[str]


def read(deployment: Mapping[str, Any], version: object = None) -> Switches:
    container = find_container(
        deployment["spec"]["template"]["spec"], PROGRAM, f"Deployment {deployment['metadata']['name']}"
    )
    release = releases.release_of(container.get("image"), version)
    line = CommandLine(container, PROGRAM, (_TAINT_MANAGER, _NO_EXECUTE))
    gates = line.gates()
    maturity = "AllBeta" if releases.has(release, (1, 4, 0)) else "AllAlpha"
    controllers = [name for value in line.values("controllers") or ["*"] for name in value.split(",")]
    switches = {
        f"--{_TAINT_MANAGER}=true": line.switch(_TAINT_MANAGER, True),
        "--feature-gates=Failover=true": gates.get("Failover", gates.get(maturity, _failover_default(release))),
        f"--{_NO_EXECUTE}=true": line.switch(_NO_EXECUTE, not releases.has(release, _NO_EXECUTE_SINCE)),
        "cluster in --controllers": next(
            (name == "cluster" for name in controllers if name in ("cluster", "-cluster")), "*" in controllers
        ),
        "at least one replica": deployment["spec"].get("replicas", 1) > 0,
    }
    off = [name for name, on in switches.items() if not on]
    return {"version": releases.describe(release), "evicts": not off, "off": off}


def _failover_default(release: Release | None) -> bool:
    if release is None or not (1, 4, 0) <= release < (1, 12, 0):
        return False
    patch = _FAILOVER_OFF_FROM_PATCH.get(release[:2])
    return patch is None or release[2] < patch
