"""Reading real processes from /proc."""

import os
import shutil
import subprocess
import time

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import processes, startup


@pytest.fixture
def kubelet(tmp_path):
    """A copy of cat under that name, once it has answered."""
    program = shutil.copy(shutil.which("cat"), tmp_path / "kubelet")
    with subprocess.Popen([program, "-"], env={"A": "b=c"}, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"x")
        process.stdin.flush()
        process.stdout.read(1)
        yield process


def test_a_process_shows_how_it_was_started(kubelet):
    program, pid = str(kubelet.args[0]), kubelet.pid
    assert (processes.command_line(pid), processes.environment(pid)) == ([program, "-"], {"A": "b=c"})
    assert processes.started_at(os.getpid()) <= processes.started_at(pid) <= time.time()
    assert processes.kubelet_of(pid) == processes.kubelet_of(os.getpid()) == pid
    assert processes.seen_by(pid, program) == processes.executable(pid) == program


def test_only_other_content_replaces_a_binary(kubelet):
    program = str(kubelet.args[0])
    assert not startup.is_replaced(kubelet.pid, program)
    os.remove(program)
    assert startup.is_replaced(kubelet.pid, program)
    shutil.copy(shutil.which("cat"), program)
    assert processes.runs(kubelet.pid, program)
    shutil.copy(shutil.which("ls"), program)
    assert not processes.runs(kubelet.pid, program)


def test_a_process_that_has_ended_shows_nothing(kubelet):
    running = processes.identity(kubelet.pid)
    kubelet.communicate()
    pid = kubelet.pid
    assert (processes.command_line(pid), processes.started_at(pid), processes.executable(pid)) == ([], None, "")
    assert processes.identity(pid) != running
