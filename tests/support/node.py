"""A lab worker whose kubelet a test may rearrange, and reads without the modules under test."""

import shlex
import subprocess
from contextlib import contextmanager

import testinfra
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness import snapshot
from support.lab import eventually

CONFIG = snapshot.CONFIG
DROP_IN = "/etc/headroom-eviction/kubelet.conf.d/99-headroom-eviction.conf"
JOURNAL = "/var/lib/headroom-eviction/kubelet.pending.json"
TEST_UNIT_FILE = "/etc/systemd/system/kubelet.service.d/50-test.conf"
#: Holds a restart at either end for as long as the test keeps a file in place.
GATES = """[Service]
ExecStop=/bin/sh -c 'while [ -e /run/hold-stop ]; do sleep 0.1; done'
ExecStartPre=/bin/sh -c 'while [ -e /run/hold-start-pre ]; do sleep 0.1; done'
"""


class Node:
    def __init__(self, lab, play, name):
        self.lab, self.play, self.name = lab, play, name
        self.host = testinfra.get_host(f"{lab.engine}://{name}")

    def shell(self, script, **options):
        return self.lab.shell(self.name, script, **options)

    def read(self, path):
        """The file's text with its line endings, or None."""
        found = subprocess.run(
            [*self.lab.entry(self.name), "cat", "--", path], capture_output=True, env=self.lab.env, check=False
        )
        return None if found.returncode else found.stdout.decode()

    def write(self, path, text):
        self.shell(f"install -D -m 644 /dev/stdin {shlex.quote(path)}", stdin=text)

    def files(self):
        return snapshot.files(self.lab, self.name)

    def pid(self, unit="kubelet"):
        return int(self.shell(f"systemctl show --value -p MainPID {unit}"))

    def state(self):
        return self.pid(), self.files()

    def configz(self):
        return eventually(lambda: self.lab.configz(self.name), what="the kubelet answers")

    def hard(self):
        return self.configz().get("evictionHard", {})

    def is_settled(self):
        return not self.shell(f"ls {JOURNAL} /var/lib/headroom-eviction/*.pyz", check=False)

    def await_ready(self):
        self.configz()
        self.await_heartbeat()

    def await_heartbeat(self):
        snapshot.await_heartbeat(self.lab, self.name)

    def restart(self, unit="kubelet"):
        self.shell(f"systemctl daemon-reload; systemctl restart {unit}")
        self.await_ready()

    def set(self, check=False, env=None, **options):
        return self.play.module("kubelet_eviction", options, self.name, check, env)

    def must_set(self, **options):
        result = self.set(**options)
        assert not result["failed"], result
        return result

    def refuse(self, code, check=False, env=None, **options):
        """The message of a task that fails with the code and leaves the process and the files alone."""
        before = self.state()
        result = self.set(check, env, **options)
        assert (result["failed"], result.get("code"), result["changed"]) == (True, code, False), result
        assert self.state() == before
        return result["msg"]

    def info(self, env=None, **options):
        result = self.play.module("kubelet_eviction_info", options, self.name, env=env)
        assert not result["failed"], result
        return result

    @contextmanager
    def gated(self):
        """Within the block, `start_held` can stop a restart midway."""
        self.write(TEST_UNIT_FILE, GATES)
        self.shell("systemctl daemon-reload")
        try:
            yield
        finally:
            self.release()

    def start_held(self, stage, **options):
        """Start a change, and return its run once the restart is held at the stage `stop` or `start-pre`."""
        self.shell(f"touch /run/hold-{stage}")
        run = self.play.start_module("kubelet_eviction", options, self.name)
        eventually(lambda: self.shell("systemctl show --value -p SubState kubelet").strip() == stage)
        return run

    def release(self):
        self.shell("rm -f /run/hold-*")

    @contextmanager
    def restored(self):
        with self.lab.restored(self.name):
            yield self
