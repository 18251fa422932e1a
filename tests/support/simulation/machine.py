"""A stand-in for a node, on which the collection's real code runs in this process.

The seam is the operating system: files, /proc, commands, sockets and time. Nothing of the collection is replaced.
"""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager

import pytest
from support.simulation import images, packed
from support.simulation.clock import Clock, Program
from support.simulation.cluster import Cluster
from support.simulation.disk import Disk, real
from support.simulation.faults import Injector, Killed
from support.simulation.kubelet import CAPACITY, Kubelet
from support.simulation.network import Network
from support.simulation.systemd import Systemd

TICKS = 100
_PROC = ("cmdline", "environ", "comm", "stat", "cgroup")


class Process:
    def __init__(self, machine, unit, arguments, environment, on_exit):
        self.machine, self.unit, self.arguments, self._on_exit = machine, unit, arguments, on_exit
        self.pid, self.alive, self.program = machine.new_pid(), True, None
        name, self._folder = os.path.basename(arguments[0]), f"/proc/{self.pid}"
        texts = (
            "".join(f"{word}\0" for word in arguments),
            "".join(f"{key}={value}\0" for key, value in environment.items()),
            f"{name}\n",
            f"{self.pid} ({name}) S 1 {'0 ' * 17}{int(machine.clock.uptime * TICKS)}{' 0' * 30}\n",
            f"0::{unit.cgroup}\n",
        )
        for file, text in zip(_PROC, texts):
            machine.disk.write(f"{self._folder}/{file}", text)

    def link_binary(self):
        disk, path = self.machine.disk, self.arguments[0]
        binary, link = disk.root + path, f"{disk.root}{self._folder}/exe"
        real.link(binary, link)
        real.symlink(disk.root, f"{disk.root}{self._folder}/root")
        real.symlink(disk.root + "/", f"{disk.root}{self._folder}/cwd")
        disk.magic_links[f"{self._folder}/exe"] = lambda: (
            path + ("" if os.path.samefile(binary, link) else " (deleted)")
        )

    def end(self):
        """Stop at systemd's request."""
        self.alive = False
        for name in self.machine.disk.names(self._folder):
            real.unlink(f"{self.machine.disk.root}{self._folder}/{name}")
        real.rmdir(self.machine.disk.root + self._folder)
        if self.program:
            self.program.kill()

    def exit(self, status):
        self.end()
        self._on_exit(status)


class Machine:
    name = "worker"

    def __init__(self):
        self.clock = Clock()
        self.disk, self.systemd, self.cluster = Disk(self.clock), Systemd(self), Cluster(self)
        self.new_pid = itertools.count(100).__next__
        self.injector = Injector(None)
        self.crashes = []  # tracebacks of background programs
        #: For tests: further seconds that a kubelet takes to start, and a reason to exit that nobody can foresee.
        self.slow_start, self.refuses = 0, lambda config: None
        #: For tests: whether the node cannot reach the API server, and whether systemd cannot execute Python.
        self.cut_off = self.denies_python = False
        self._kubelet = None

    @classmethod
    @contextmanager
    def booted(cls, image="kind"):
        machine = cls()
        with pytest.MonkeyPatch.context() as patch:
            for target, name, replacement in (
                *machine.disk.patches(),
                *machine._patches(),
                *Network(machine).patches(),
            ):
                patch.setattr(target, name, replacement)
            for name in [
                each
                for each in os.environ
                if each.startswith(("KUBE", "K8S_", "NOTIFY_SOCKET")) or "proxy" in each.lower()
            ]:
                patch.delenv(name)
            patch.setenv("HOME", machine.disk.root)
            try:
                images.install(machine, image)
                machine.boot()
                machine.clock.spend(120)
                yield machine
            finally:
                machine._halt()
                patch.undo()
                machine.disk.close()

    def _halt(self):
        for unit in self.systemd.units.values():
            unit.stop()

    def boot(self):
        """Start, or after a power cut start again, with /run empty and the enabled units before the kubelet."""
        self._halt()
        shutil.rmtree(self.disk.root + "/run")
        self.disk.make_folder("/run/systemd/system")
        self.systemd.units.clear()
        self.clock.spend(1)
        self.systemd.systemctl("start", *self.disk.names("/etc/systemd/system/multi-user.target.wants"))

    @property
    def kubelet(self):
        return self._kubelet if self._kubelet and self._kubelet.process.alive else None

    @contextmanager
    def entered(self, before_change):
        """Within the block, this thread runs on the node."""
        outside, self.disk.context.before_change = self.disk.context.before_change, before_change
        try:
            yield
        finally:
            self.disk.context.before_change = outside

    def spawn(self, unit, arguments, environment, on_exit):
        process = Process(self, unit, arguments, environment, on_exit)
        if os.path.basename(arguments[0]) == "kubelet":
            process.link_binary()
            self._kubelet = Kubelet(self, process)
        else:
            process.program = Program(lambda: self._run_python(process))
            self.clock.after(0.05, process.program.resume)
        return process

    def _run_python(self, process):
        def unless_dead(*_given):
            if not process.alive:
                raise Killed

        arguments, status = list(itertools.dropwhile(lambda word: word.startswith("-"), process.arguments[1:])), 2
        if os.path.exists(self.disk.root + arguments[0]) and not self.denies_python:
            try:
                with self.entered(unless_dead):
                    packed.run(arguments)
                status = 0
            except SystemExit as ending:
                status = ending.code or 0
            except AssertionError:
                raise
            except Exception:
                status = 1
                self.crashes.append(traceback.format_exc())
        process.program = None
        process.exit(status)

    def _command(self, command, **options):
        """What `subprocess.run` does."""
        program, *arguments = command
        name = os.path.basename(program)
        self.disk.context.before_change("command", program)
        if name in ("systemctl", "journalctl"):
            status, output = getattr(self.systemd, name)(*arguments)
        else:
            assert arguments == ["--version"], f"the simulated node has no stand-in for {command}"
            status, output = 0, f"Kubernetes {self.disk.read(program)}"
        streams = (output, "") if status in (0, 3) else ("", output)
        as_text = any(options.get(each) for each in ("text", "errors", "encoding"))
        return subprocess.CompletedProcess(command, status, *(each if as_text else each.encode() for each in streams))

    def _patches(self):
        blocks = CAPACITY["ephemeral-storage"] // 4096
        free = os.statvfs_result((4096, 4096, blocks, blocks // 2, blocks // 2, 2**24, 2**23, 2**23, 0, 255))
        system = {"SC_CLK_TCK": TICKS, "SC_NPROCESSORS_ONLN": CAPACITY["cpu"], "SC_PAGE_SIZE": 4096}
        on_node = (
            (subprocess, "run", self._command),
            (socket, "gethostname", lambda: self.name),
            (socket, "socket", _not_simulated),
            (os, "geteuid", lambda: 0),
            (os, "statvfs", lambda path: free),
            (os, "sysconf", system.__getitem__),
            (time, "clock_gettime", lambda which: self.clock.uptime),
            (subprocess, "Popen", _not_simulated),
            (os, "kill", _not_simulated),
        )
        for target, name, replacement in on_node:
            yield target, name, self.disk.on_node_only(replacement, getattr(target, name))
        yield from ((time, "time", self.clock.time), (time, "sleep", self.clock.sleep))
        yield time, "monotonic", lambda: self.clock.uptime
        yield sys, "argv", sys.argv


def _not_simulated(*arguments, **_options):
    """Code that is meant for the simulated node must never reach a process or a socket of this machine."""
    raise AssertionError(f"the simulated node has no stand-in for this call, with {arguments}")
