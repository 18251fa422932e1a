"""The options of a drill, read from what users type."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._values import lenient
from .model.workload import AT_RISK

GUARDS = (AT_RISK,)
DEFAULT_IMAGE = "busybox:1.37.0"
_GIBIBYTE = 2**30
_LONGEST_WAIT = 3600


@dataclass(frozen=True)
class Settings:
    """The options that all kinds share. ``caps`` limits the hogs, by the resource that they take."""

    node: str | None
    expect: str
    image: str
    namespace: str | None
    timeout: float | None
    start_timeout: float
    toleration_seconds: int
    #: Bytes a second, for a surge.
    rate: int
    caps: Mapping[str, int]
    allow: list[str]


def read(params: Mapping[str, Any], environ: Mapping[str, str]) -> Settings:
    """Check every value before the cluster is touched."""
    given = {name: value for name, value in params.items() if not lenient.is_blank(value)}
    rate = lenient.byte_rate(given.get("rate", "20Mi"), "rate")
    if not 2**20 <= rate <= 4 * _GIBIBYTE:
        raise lenient.invalid("rate", given["rate"], "must be from 1Mi to 4Gi a second")
    toleration = lenient.whole_seconds(given.get("toleration_seconds", 5), "toleration_seconds")
    if not 1 <= toleration <= _LONGEST_WAIT:
        raise lenient.invalid("toleration_seconds", given["toleration_seconds"], "must be from 1 s to 1 h")
    namespace = given["namespace"].strip() if "namespace" in given else None
    if namespace and not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", namespace):
        raise lenient.invalid("namespace", namespace, "is not the name of a namespace")
    # A surge has to be able to fill the node.
    most_memory = 2**14 if str(given.get("kind")).strip().lower() == "surge" else 32
    return Settings(
        node=given["node"].strip() if "node" in given else None,
        expect=lenient.choice(given.get("expect", "evicted"), "expect", ("evicted", "survives")),
        image=given.get("image", environ.get("LAB_PROBE_IMAGE") or DEFAULT_IMAGE).strip(),
        namespace=namespace,
        timeout=_wait(given["timeout"], "timeout") if "timeout" in given else None,
        start_timeout=_wait(given.get("start_timeout", 150), "start_timeout"),
        rate=rate,
        toleration_seconds=toleration,
        caps={
            "memory": _size(given.get("max_memory", "1Gi"), "max_memory", "128Mi", most_memory),
            "disk": _size(given.get("max_disk", "4Gi"), "max_disk", "512Mi", 1024),
            "inodes": lenient.integer(given.get("max_inodes", 50_000), "max_inodes", 5000, 2_000_000),
            "pids": lenient.integer(given.get("max_pids", 1000), "max_pids", 200, 5000),
        },
        allow=lenient.codes(given.get("allow"), "allow", GUARDS),
    )


def _wait(value: object, option: str) -> float:
    seconds = lenient.seconds(value, option)
    if not 1 <= seconds <= _LONGEST_WAIT:
        raise lenient.invalid(option, value, "must be from 1 s to 1 h")
    return seconds


def _size(value: object, option: str, least: str, most_gibibytes: int) -> int:
    size = lenient.byte_count(value, option)
    if not lenient.byte_count(least, option) <= size <= most_gibibytes * _GIBIBYTE:
        raise lenient.invalid(option, value, f"must be from {least} to {most_gibibytes}Gi")
    return size
