"""Loading code before Ansible forks."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module


def preload(*actions: str) -> None:
    """Load the actions that another one will call, and the HTTP library.

    Ansible loads a task's action in its main process, and forks a worker for each host. What only the worker
    imports is compiled again for every host, as a collection keeps no bytecode.
    """
    for action in actions:
        import_module(f"....action.{action}", __name__)
    with suppress(ImportError):  # The first request says what to install.
        import_module("urllib3")
