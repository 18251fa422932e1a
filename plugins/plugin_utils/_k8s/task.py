"""What a module gets to work with: its parameters, its mode and the cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .api import Api
from .connection import connect


@dataclass
class Task:
    """One run of a module. `environ` is the controller's environment under the task's `environment`."""

    params: dict[str, Any]
    check_mode: bool
    environ: Mapping[str, str]
    warn: Callable[[str], None]

    @cached_property
    def api(self) -> Api:
        """The cluster that the task's options, or else the environment, name."""
        return connect(self.params, self.environ, self.warn)

    def connect(self, options: Mapping[str, Any]) -> Api:
        """A second cluster. The environment is left out, as it holds the first one's credentials."""
        return connect(options, {}, self.warn)
