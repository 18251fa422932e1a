"""Starts ansible-playbook by forking a process that has already imported it, which halves the CPU time of a short run.

The runs share Ansible's local temporary folder, and so each module is packed once. Ansible reads its settings while it
is imported, so all runs of one launcher have the same environment. Run as a script, this file is that process.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path


class Launcher:
    def __init__(self, env):
        command = [sys.executable, "-P", __file__]
        self._server = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._turn = threading.Lock()

    def start(self, command, more_env, output):
        """The command runs in a session of its own. `more_env` must hold nothing that Ansible itself reads."""
        status = output.with_name("status")
        with self._turn:
            print(json.dumps([command, more_env, str(output), str(status)]), file=self._server.stdin, flush=True)
            return Forked(int(self._server.stdout.readline()), status)


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, pid, status):
        self.pid, self._status = pid, status

    def poll(self):
        return int(self._status.read_text()) if self._status.exists() else None

    def wait(self, timeout):
        deadline = time.monotonic() + timeout
        while (status := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("ansible-playbook", timeout)
            time.sleep(0.05)
        return status


def become_playbook(main, command, more_env, output):
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
    os.environ.update(more_env)
    sys.argv = command
    try:
        main()
    except SystemExit as end:
        os._exit(end.code)  # The usual exit would remove the shared temporary folder.


def supervise(main, command, more_env, output, status):
    """Tell the run's process id now, and its exit status when it has ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (pid := os.fork()):
        become_playbook(main, command, more_env, output)
    print(pid, flush=True)
    written = Path(f"{status}.new")
    written.write_text(str(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))
    written.rename(status)
    os._exit(0)


def serve():
    """Ends when the tests close its standard input."""
    from ansible.cli.playbook import main

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for request in sys.stdin:
        if not os.fork():
            supervise(main, *json.loads(request))


if __name__ == "__main__":
    serve()
