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
    toleration_seconds: int
    caps: Mapping[str, int]
    allow: list[str]


def read(params: Mapping[str, Any], environ: Mapping[str, str]) -> Settings:
    """Check every value before the cluster is touched."""
    given = {name: value for name, value in params.items() if not lenient.is_blank(value)}
    timeout = lenient.seconds(given["timeout"], "timeout") if "timeout" in given else None
    if timeout is not None and not 1 <= timeout <= _LONGEST_WAIT:
        raise lenient.invalid("timeout", given["timeout"], "must be from 1 s to 1 h")
    toleration = lenient.whole_seconds(given.get("toleration_seconds", 5), "toleration_seconds")
    if not 1 <= toleration <= _LONGEST_WAIT:
        raise lenient.invalid("toleration_seconds", given["toleration_seconds"], "must be from 1 s to 1 h")
    namespace = given["namespace"].strip() if "namespace" in given else None
    if namespace and not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", namespace):
        raise lenient.invalid("namespace", namespace, "is not the name of a namespace")
    return Settings(
        node=given["node"].strip() if "node" in given else None,
        expect=lenient.choice(given.get("expect", "evicted"), "expect", ("evicted", "survives")),
        image=given.get("image", environ.get("LAB_PROBE_IMAGE") or DEFAULT_IMAGE).strip(),
        namespace=namespace,
        timeout=timeout,
        toleration_seconds=toleration,
        caps={
            "memory": _size(given.get("max_memory", "1Gi"), "max_memory", "128Mi", 32),
            "disk": _size(given.get("max_disk", "4Gi"), "max_disk", "512Mi", 1024),
            "inodes": lenient.integer(given.get("max_inodes", 50_000), "max_inodes", 5000, 2_000_000),
            "pids": lenient.integer(given.get("max_pids", 1000), "max_pids", 200, 5000),
        },
        allow=lenient.codes(given.get("allow"), "allow", GUARDS),
    )


def _size(value: object, option: str, least: str, most_gibibytes: int) -> int:
    size = lenient.byte_count(value, option)
    if not lenient.byte_count(least, option) <= size <= most_gibibytes * _GIBIBYTE:
        raise lenient.invalid(option, value, f"must be from {least} to {most_gibibytes}Gi")
    return size
