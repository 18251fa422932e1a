"""systemctl and the journal."""

from __future__ import annotations

import subprocess

from .errors import EvictionError


def run(*command: str, timeout: float = 60, check: bool = True) -> str:
    """Run a program without a shell and return its output."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise EvictionError("command_failed", f"{' '.join(command)} did not finish in {timeout:g} s.") from None
    except OSError as error:
        raise EvictionError("command_failed", f"Cannot run {command[0]} on the node: {error.strerror}.") from None
    if check and done.returncode:
        raise EvictionError("command_failed", f"{' '.join(command)} failed: {done.stderr.strip()[-500:]}")
    return done.stdout


def show(*units: str) -> list[dict[str, str]]:
    """The state of each unit, in the order given."""
    properties = "Id,LoadState,ActiveState,MainPID,FragmentPath,DropInPaths,NeedDaemonReload,ControlGroup"
    blocks = run("systemctl", "show", f"--property={properties}", "--", *units).strip().split("\n\n")
    return [dict(line.partition("=")[::2] for line in block.splitlines()) for block in blocks]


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
