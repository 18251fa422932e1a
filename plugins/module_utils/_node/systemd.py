"""systemctl and the journal."""

from __future__ import annotations

import subprocess
import time

from .errors import EvictionError

_PROPERTIES = (
    "Id,LoadState,ActiveState,MainPID,FragmentPath,DropInPaths,NeedDaemonReload,ControlGroup,"
    "ExecStart,Environment,EnvironmentFiles,UnsetEnvironment"
)


def run(*command: str, timeout: float = 60, check: bool = True) -> str:
    """Run a program without a shell and return its output."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise EvictionError("command_failed", f"{' '.join(command)} did not finish in {timeout:g} s.") from None
    except OSError as error:
        raise EvictionError("command_failed", f"Cannot run {command[0]} on the node: {error.strerror}.") from None
    if check and done.returncode:
        raise EvictionError("command_failed", f"{' '.join(command)} failed: {done.stderr.strip()[-500:]}")
    return done.stdout


def show(*units: str) -> list[dict[str, str]]:
    """The state of each unit, in the order given. A property with several values has one a line."""
    shown = []
    for block in run("systemctl", "show", f"--property={_PROPERTIES}", "--", *units).strip().split("\n\n"):
        unit: dict[str, str] = {}
        for name, _separator, value in (line.partition("=") for line in block.splitlines()):
            unit[name] = f"{unit[name]}\n{value}" if name in unit else value
        shown.append(unit)
    return shown


def was_stopped(unit: str) -> bool:
    """Whether someone has stopped a unit, as opposed to its having crashed.

    One that takes its stop badly is left failed. Had it crashed, systemd would have tried to restart it.
    """
    shown = run("systemctl", "show", "--property=ActiveState,Restart,NRestarts", "--", unit)
    state = dict(line.partition("=")[::2] for line in shown.splitlines())
    spared = state.get("Restart") in ("always", "on-failure") and state.get("NRestarts") == "0"
    return state["ActiveState"] == "inactive" or (state["ActiveState"] == "failed" and spared)


def environment() -> str:
    """The variables that every service inherits, one a line."""
    return run("systemctl", "show-environment", check=False)


def loaded_at() -> float:
    """When systemd last read the unit files, on the clock that dates files; 0 before systemd 251, which cannot say."""
    shown = run("systemctl", "show", "--property=UnitsLoadTimestampMonotonic", check=False).partition("=")[2].strip()
    return time.time() - time.monotonic() + int(shown) / 1e6 if shown.isdigit() else 0.0


def reload() -> None:
    run("systemctl", "daemon-reload")


def restart(unit: str, timeout: float) -> None:
    """Restart a unit, also one that has used up its start limit in a crash loop."""
    run("systemctl", "reset-failed", "--", unit, check=False)
    run("systemctl", "restart", "--", unit, timeout=timeout)


def log(unit: str, since: float) -> list[str]:
    """The unit's latest journal lines since a moment."""
    options = ("--no-pager", "--quiet", "--output=cat", "--lines=2000", f"--since=@{since:.6f}")
    return run("journalctl", f"--unit={unit}", *options, check=False).splitlines()
