"""A process that renews a run's holds for as long as its ansible-playbook lives.

No worker outlives its task, yet role maintenance holds a node while the user's own tasks run.
"""

from __future__ import annotations

import fcntl
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from .._k8s.connection import connect
from .._k8s.options import OPTIONS
from .._k8s.task import Task
from .._rollout.model.node_record import digest
from .._rollout.records import RENEW_SECONDS, Records
from .._values.errors import EvictionError


def holder() -> str:
    """The same in every worker of one ansible-playbook, and in no other."""
    return digest([socket.gethostname(), os.getppid(), _folder()])


def start(task: Task, name: str) -> None:
    """Start the process unless it runs. It gets the credentials through a pipe."""
    with Path(_folder(), f"heartbeat-{digest([name, task.api.host])}").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        process = subprocess.Popen(
            [sys.executable, "-B", "-m", __name__],
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[6]), *filter(None, sys.path)]),
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[lock.fileno()],
            start_new_session=True,
            text=True,
        )
    access = {option: task.params.get(option) for option in OPTIONS}
    said, _none = process.communicate(json.dumps([access, dict(task.environ), name, os.getppid()]))
    if process.returncode:
        raise EvictionError("internal_error", f"The process that renews the run's holds did not start: {said[-300:]}")


def _folder() -> str:
    from ansible import constants

    return str(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]


def _main() -> None:
    access, environ, name, playbook = json.load(sys.stdin)
    if os.fork():
        return
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    records = Records(connect(access, environ, lambda _warning: None), name)
    with suppress(ProcessLookupError):
        while True:
            for _second in range(RENEW_SECONDS):
                time.sleep(1)
                os.kill(playbook, 0)
            with suppress(EvictionError):
                records.renew()


if __name__ == "__main__":
    _main()
