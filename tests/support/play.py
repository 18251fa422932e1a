"""Runs the collection as a user does: through ansible-playbook, against the lab."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from support.preloaded import Launcher

KEEPER = """
from ansible.plugins.callback import CallbackBase
import json, os

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "keep_results"

    def keep(self, result, **extra):
        body = {**json.loads(self._dump_results(result._result)), **extra}
        if result._result.get("diff"):
            body["diff"] = result._result["diff"]
        body["warnings"] = [str(getattr(getattr(w, "event", w), "msg", w)) for w in result._result.get("warnings", [])]
        with open(os.environ["KEEP_RESULTS"], "a") as out:
            print(json.dumps({"host": result._host.name, "task": result._task.get_name(), "result": body}), file=out)

    def v2_runner_on_ok(self, result):
        self.keep(result, failed=False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.keep(result, failed=True)

    def v2_runner_on_unreachable(self, result):
        self.keep(result, failed=True)
"""


def frozen_family(pid):
    """Stop a process and its descendants, each before it can fork again, and return their ids."""
    try:
        os.kill(pid, signal.SIGSTOP)
    except ProcessLookupError:
        return []
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False).stdout.split()
    return [pid, *(each for child in children for each in frozen_family(int(child)))]


def start_afresh(env, command, more_env, output):
    """An `env` value of None unsets the variable."""
    env = {name: value for name, value in {**env, **more_env}.items() if value is not None}
    with output.open("w") as file:
        return subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
        )


class Run:
    """One ansible-playbook process, in a process group of its own."""

    def __init__(self, command, start, folder):
        self._results, self._output = folder / "results", folder / "output"
        self._results.touch()
        self._output.touch()
        self.process = start(command, {"KEEP_RESULTS": str(self._results)}, self._output)

    def wait(self):
        self.process.wait(timeout=900)
        return self

    def kill(self):
        """End the run as a crash would. Its workers leave the process group, so they are found by their parent."""
        assert self.process.poll() is None, self.output
        for pid in frozen_family(self.process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.wait()

    @property
    def ok(self):
        return self.wait().process.poll() == 0

    @property
    def output(self):
        return self._output.read_text()

    @property
    def events(self):
        """Each task's outcome on each host, in order: `host`, `task` and `result`."""
        return [json.loads(line) for line in self.wait()._results.read_text().splitlines()]

    @property
    def results(self):
        results = [event["result"] for event in self.events]
        assert results, self.output
        return results


class Player:
    def __init__(self, lab, folder):
        self.lab, self.folder = lab, Path(folder)
        (self.folder / "keep_results.py").write_text(KEEPER)
        # By default a waiting ansible-playbook polls a thousand times a second.
        (self.folder / "ansible.cfg").write_text("[defaults]\ninternal_poll_interval = 0.01\n")
        self._env = {
            **lab.env,
            "ANSIBLE_CALLBACK_PLUGINS": str(self.folder),
            "ANSIBLE_CONFIG": str(self.folder / "ansible.cfg"),
            "ANSIBLE_FORCE_COLOR": "0",
            "PYTHONUNBUFFERED": "1",  # Tests read the output while the run goes on.
        }
        self._launcher = Launcher(self._env)

    def start(self, playbook, variables=None, options=(), env=None):
        """Start a playbook, given by name or as a list of plays. With `env` it gets a fresh Python."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        if not isinstance(playbook, str):
            (folder / "play.yml").write_text(json.dumps(playbook))
            playbook = str(folder / "play.yml")
        command = ["ansible-playbook", playbook, "-e", json.dumps(variables or {}), *map(str, options)]
        return Run(command, partial(start_afresh, {**self._env, **env}) if env else self._launcher.start, folder)

    def playbook(self, playbook, variables=None, options=(), env=None):
        return self.start(playbook, variables, options, env).wait()

    def start_module(self, name, arguments, host="localhost", check=False, env=None):
        task = {f"headroom.eviction.{name}": arguments, "check_mode": check, "diff": True}
        return self.start([{"hosts": host, "gather_facts": False, "tasks": [task]}], env=env)

    def module(self, name, arguments, host="localhost", check=False, env=None):
        """The result of one task, with its `diff`, `warnings` and `failed`."""
        return self.start_module(name, arguments, host, check, env).results[-1]
