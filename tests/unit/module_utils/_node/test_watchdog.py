"""The undo program as it is packed, run by another Python process that can import nothing of the collection."""

import base64
import os
import socket
import subprocess
import sys

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import journal, transaction, watchdog

#: Points the program's three folders into the test's, and then runs it as `python FILE` does.
LAUNCH = """
import runpy, sys
state, runtime, units, *sys.argv = sys.argv[1:]
sys.path.insert(0, sys.argv[0])
import guard.journal
guard.journal.STATE, guard.journal.RUNTIME = state, runtime
import guard.watchdog
guard.watchdog._UNITS = units
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def pending(tmp_path, monkeypatch):
    """An unconfirmed change to one file, with a script that does nothing standing in for systemctl."""
    folders = [str(tmp_path / name) for name in ("state", "run", "units")]
    for folder in (tmp_path / "bin", tmp_path / "units"):
        folder.mkdir()
    (tmp_path / "bin/systemctl").write_text("#!/bin/sh\n")
    (tmp_path / "bin/systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for module, name, folder in zip((journal, journal, watchdog), ("STATE", "RUNTIME", "_UNITS"), folders):
        monkeypatch.setattr(module, name, folder)
    monkeypatch.setattr(watchdog, "STATE", folders[0])
    (tmp_path / "config").write_text("a: 1\n")
    change = {"path": str(tmp_path / "config"), "content": base64.b64encode(b"a: 2\n").decode(), "implied": {}}
    transaction.apply("test", "id", [change], {}, timeout=1, confirm_within=0)

    def run(action):
        command = [sys.executable, "-I", "-S", "-c", LAUNCH, *folders, f"{folders[0]}/test.undo.pyz", action, "test"]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout

    return run


def test_it_takes_out_our_value_keeps_theirs_and_removes_itself(pending, tmp_path):
    (tmp_path / "config").write_text("a: 2\nb: theirs\n")
    assert "its time is up" in pending("watch")
    assert (tmp_path / "config").read_text() == "a: 1\nb: theirs\n"
    left = {name for _folder, _folders, names in os.walk(tmp_path) for name in names}
    assert left == {"config", "systemctl", "test.lock"}


def test_it_tells_systemd_that_it_runs(pending, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The path of a socket must be short.
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        pending("watch")
        assert systemd.recv(64, socket.MSG_DONTWAIT) == b"READY=1"


def test_at_its_start_it_acts_only_after_a_reboot(pending, tmp_path):
    assert pending("boot") == ""
    assert (tmp_path / "config").read_text() == "a: 2\n"
    (tmp_path / "run/test.timer").unlink()
    assert "the node restarted" in pending("boot")
    assert (tmp_path / "config").read_text() == "a: 1\n"


def test_a_damaged_journal_ends_it_with_the_remedy_and_without_a_restart_loop(pending, tmp_path):
    (tmp_path / "state/test.pending.json").write_text("")
    assert "test.pending.json is damaged" in pending("watch")
