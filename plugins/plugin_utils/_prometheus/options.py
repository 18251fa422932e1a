"""The option by which a module is given a Prometheus."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._option_types import Option
from .model.source import Source, as_mapping, read_source

PROMETHEUS = {"prometheus": Option(as_mapping, type="dict")}


def source_of(params: Mapping[str, Any]) -> Source | None:
    return read_source(params["prometheus"], "prometheus")
