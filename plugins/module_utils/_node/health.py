"""Whether a restarted kubelet stays up, and its own words when it does not."""

from __future__ import annotations

import os
import re
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass

from . import files, processes, systemd
from .errors import EvictionError

_FATAL = re.compile(r"command failed|Failed to start|failed to run Kubelet|^Error: |^F\d{4} |^panic: |level=fatal")


@dataclass(frozen=True)
class _Mark:
    """Where the logs stood before a restart."""

    time: float
    log_size: int | None


@dataclass(frozen=True)
class Service:
    """A unit that runs a kubelet. It counts as up once /healthz answers and no process changed for `settle` s."""

    unit: str
    healthz: Sequence[str] | None  # host and port; None where it is switched off
    settle: float
    supervised: bool = False  # the kubelet is a child of the unit's main process, which outlives its crashes
    log_file: str | None = None  # where it logs, if not to the journal

    def processes(self) -> list[int]:
        """The main process and, if it has one, the kubelet below it. Empty while they are not both running."""
        main = int(systemd.show(self.unit)[0]["MainPID"])
        child = processes.kubelet_below(main) if main and self.supervised else main
        return list(dict.fromkeys((main, child))) if child else []

    def is_up(self) -> bool:
        return bool(self.processes()) and any(self._answers() for _attempt in range(3))

    def restart(self, timeout: float) -> list[int]:
        began = _Mark(
            time.time(), os.path.getsize(self.log_file) if self.log_file and os.path.exists(self.log_file) else 0
        )
        try:
            systemd.restart(self.unit, timeout)
        except EvictionError as error:
            raise self._failure(began, f"did not start ({error.message})") from None
        return self._await_stable(began, timeout)

    def _await_stable(self, began: _Mark, timeout: float) -> list[int]:
        deadline = time.monotonic() + timeout
        while not (first := self.processes()):
            if not self.supervised or time.monotonic() > deadline:
                raise self._failure(began, "exited")
            time.sleep(0.2)
        healthy_since = None
        while healthy_since is None or time.monotonic() - healthy_since < self.settle:
            if not all(os.path.exists(f"/proc/{pid}") for pid in first):
                raise self._failure(began, "exited")
            if healthy_since is None and self._answers():
                healthy_since = time.monotonic()
            elif healthy_since is None and time.monotonic() > deadline:
                raise self._failure(began, f"was not healthy within the timeout of {timeout:g} s")
            time.sleep(0.1)
        if self.processes() != first:
            raise self._failure(began, "exited")
        return first

    def require_same(self, expected: Sequence[int], since: float) -> None:
        if self.processes() != list(expected):
            raise self._failure(_Mark(since, None), "exited")

    def _answers(self) -> bool:
        if self.healthz is None:
            return True
        host, port = self.healthz
        try:
            with socket.create_connection((host, int(port)), timeout=2) as connection:
                connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
                return connection.recv(64).split()[1:2] == [b"200"]
        except OSError:
            return False

    def _logged(self, offset: int | None) -> list[str]:
        """The last lines that the log file has gained. If it has been rotated, all of it is new."""
        if offset is None or not self.log_file or not os.path.exists(self.log_file):
            return []
        size = os.path.getsize(self.log_file)
        with open(self.log_file, "rb") as file:
            file.seek(max(offset if offset <= size else 0, size - files.LARGEST))
            return file.read(files.LARGEST).decode(errors="replace").splitlines()

    def _failure(self, began: _Mark, what: str) -> EvictionError:
        time.sleep(0.3)  # for the journal to take in the last lines
        lines = [*systemd.log(self.unit, began.time), *self._logged(began.log_size)]
        words = [line for line in lines if _FATAL.search(line)][:1] or lines[-3:]
        said = f" It said: {' '.join(words)[:1500]}." if words else f" The journal of {self.unit} has nothing on it."
        return EvictionError("kubelet_failed", f"The kubelet {what}.{said}")
