"""The names of probe pods. Once a pod and its labels are gone, its name is all that marks it as a drill's."""

from __future__ import annotations

import re

_PROBE = re.compile(r"drill-[0-9a-f]{8}-[a-z]+")


def probe_name(drill: str, role: str) -> str:
    return f"drill-{drill}-{role}"


def is_probe_name(name: str) -> bool:
    return bool(_PROBE.fullmatch(name))
