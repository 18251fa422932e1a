"""The driver for the simulated node, which is also what example tests hold in their hands."""

from contextlib import contextmanager, suppress

from ansible_collections.headroom.eviction.plugins.modules import _node_step
from support.simulation import controller, node_module
from support.simulation.cluster import PODS
from support.simulation.driver import Driver, Running
from support.simulation.faults import Injector, Killed
from support.simulation.kubelet import CAPACITY
from support.simulation.machine import Machine
from support.simulation.network import API


class SimulatedNode(Driver):
    memory, timeout, short_timeout, step_seconds = CAPACITY["memory"], 10, 5, 2

    def __init__(self, machine):
        self.machine, self._files = machine, (None, None)
        self.has_drop_ins = machine.kubelet.version >= "v1.30"

    @classmethod
    @contextmanager
    def booted(cls, image="kind"):
        with Machine.booted(image) as machine:
            yield cls(machine)

    def run(self, module, options, check=False, fault=None, cluster_access=True):
        injector = self.machine.injector = Injector(fault)

        def send(request):
            if injector.dead:
                raise Killed
            self.sleep(0.05)
            with self.machine.entered(injector.on_node):
                reply = node_module.answer(_node_step, request)
            self.sleep(0.05)
            injector.on_controller()
            return reply

        access = {"host": API} if cluster_access else {}
        with suppress(Killed):
            result = controller.run(module, {**access, **options}, check, self.machine.name, send)
        return None if injector.dead else result

    def set(self, check=False, cluster_access=True, **options):
        return self.run("kubelet_eviction", {"timeout": self.timeout, **options}, check, None, cluster_access)

    def must_set(self, **options):
        result = self.set(**options)
        assert not result["failed"], result["msg"]
        return result

    def refuse(self, code, **options):
        """The message of a task that fails with the code and leaves the process and the files alone."""
        before = self.state()
        result = self.set(**options)
        assert (result["failed"], result.get("code"), result["changed"]) == (True, code, False), result.get("msg")
        assert self.state() == before
        return result["msg"]

    def info(self, **options):
        result = self.run("kubelet_eviction_info", options)
        assert not result["failed"], result
        return result

    def state(self):
        return self.kubelet().pid, self.files()

    def now(self):
        return self.machine.clock.uptime

    def sleep(self, seconds):
        self.machine.clock.spend(seconds)

    def read(self, path):
        return self.machine.disk.read(path)

    def write(self, path, text):
        self.sleep(0.1)
        self.machine.disk.write(path, text)

    def files(self):
        disk = self.machine.disk
        if self._files[0] != disk.version:
            found = {path: (mode, text) for top in ("/etc", "/var/lib") for path, mode, text in disk.tree(top)}
            self._files = disk.version, {path: file for path, file in found.items() if not path.startswith(PODS)}
        return self._files[1]

    def undo_is_active(self):
        assert not self.machine.crashes, f"the undo program crashed:\n{self.machine.crashes[0]}"
        units = self.machine.systemd.units
        return any(unit.state[0] != "inactive" for name, unit in units.items() if name != "kubelet.service")

    def kubelet(self):
        for _attempt in range(10):
            if (kubelet := self.machine.kubelet) and kubelet.ready:
                return Running(kubelet.process.pid, kubelet.process.arguments, kubelet.config)
            self.sleep(0.5)
        return None

    def restart_kubelet(self):
        self.machine.systemd.systemctl("daemon-reload")
        self.machine.systemd.systemctl("restart", "kubelet")

    def pods(self):
        return list(self.machine.cluster.pods.values())

    def create_pod(self, name, resources=None, **spec):
        self.sleep(1)
        self.machine.cluster.create_pod(name, resources, **spec)

    def delete_pod(self, name):
        self.machine.cluster.delete_pod(name)

    def label(self, key, value):
        labels = self.machine.cluster.node["metadata"]["labels"]
        labels.pop(key, None)
        labels.update({key: value} if value else {})
