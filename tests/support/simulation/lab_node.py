"""The driver for a lab worker. Its kubelet, systemd, undo service and API server are real.

Failed writes are injected into the module on the node, and Ansible's own transfer of that module is left out.
"""

import base64
import io
import json
import os
import shlex
import subprocess
import sys
import tarfile
import time
from contextlib import ExitStack, contextmanager

from support.lab import ROOT, eventually
from support.node import Node
from support.simulation.driver import Driver, Running
from support.simulation.edits import FLAGS
from support.simulation.lab_task import ON_NODE
from support.simulation.steps import LABELS

_OURS = "/etc/headroom-eviction /var/lib/headroom-eviction"
_WATCHED = (
    f"{_OURS} /etc/default /etc/systemd/system "
    "$(find /var/lib/kubelet -maxdepth 1 -type f ! -name '*_state' ! -name '.[0-9]*')"
)
_UNDO = "headroom-eviction-undo-kubelet.service"
_END = "end of output, status"


class LabNode(Driver):
    has_drop_ins, timeout, short_timeout, step_seconds = True, 90, 10, 12

    def __init__(self, lab, name, namespace, shell, tasks):
        self.lab, self.name, self.namespace, self._shell, self._tasks = lab, name, namespace, shell, tasks
        self.memory = int(lab.get("nodes", name)["status"]["capacity"]["memory"].removesuffix("Ki")) * 1024
        self._known_pid = None

    @classmethod
    @contextmanager
    def borrowed(cls, lab, name):
        """The worker, which gets its files, kubelet and labels back however the block ends."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        runner = (sys.executable, "-m", "support.simulation.lab_task", lab.engine, name)
        environment = {**lab.env, "PYTHONPATH": os.pathsep.join(sys.path)}
        with ExitStack() as stack:
            node = stack.enter_context(Node(lab, None, name).restored())
            node.shell(f"find {_OURS} -depth -type d -empty -delete", check=False)
            assert not node.shell(f"ls -d {_OURS}", check=False), f"{name} has files of the collection already"
            stack.callback(lab.kubectl, "label", "node", name, *(f"{key}-" for key in LABELS))
            stack.callback(node.write, FLAGS, node.read(FLAGS))
            leftovers = f"{ON_NODE} /run/headroom-eviction /var/lib/kubelet/.*.headroom-*"
            stack.callback(node.shell, f"systemctl stop {_UNDO} || true; rm -rf {leftovers}")
            namespace = stack.enter_context(lab.namespace())
            shell = stack.enter_context(
                subprocess.Popen((lab.engine, "exec", "-i", name, "bash"), env=lab.env, **pipes)
            )
            tasks = stack.enter_context(subprocess.Popen(runner, env=environment, **pipes))
            driver = cls(lab, name, namespace, shell, tasks)
            driver._install()
            yield driver

    def _install(self):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for path in ("plugins/module_utils", "plugins/modules/_node_step.py"):
                archive.add(ROOT / path, path, filter=lambda each: None if "__pycache__" in each.name else each)
            for name in ("faults.py", "node_module.py"):
                archive.add(ROOT / "tests/support/simulation" / name, f"support/simulation/{name}")
        self.shell(f"mkdir -p {ON_NODE}; {_printed(packed.getvalue())} | tar -xz -C {ON_NODE}")

    def shell(self, script):
        """Run it in a shell that stays open, as starting one costs more than most steps."""
        print(f"( set -e; {script} ) </dev/null; printf '\\n{_END} %s\\n' $?", file=self._shell.stdin, flush=True)
        lines = []
        while not (line := self._shell.stdout.readline()).startswith(_END):
            assert line, f"the shell on {self.name} has ended"
            lines.append(line)
        assert line.split()[-1] == "0", f"{script[:200]} failed on {self.name}"
        return "".join(lines)[:-1]

    def run(self, module, options, check=False, fault=None):
        options = {**options, "kubeconfig": str(self.lab.dir / "kubeconfig")}
        if module == "kubelet_eviction":  # A killed task leaves its Lease, for which nobody else should wait.
            options.update(lease_namespace=self.namespace)
        print(json.dumps([module, options, check, fault]), file=self._tasks.stdin, flush=True)
        result = json.loads(self._tasks.stdout.readline())
        assert result or fault, "the controller has died"
        assert "exception" not in (result or ()), result["exception"]
        return result

    now, sleep = staticmethod(time.monotonic), staticmethod(time.sleep)

    def read(self, path):
        return self.files().get(path, (None, None))[1]

    def write(self, path, text):
        folder, path = shlex.quote(os.path.dirname(path)), shlex.quote(path)
        self.shell(f"rm {path}" if text is None else f"mkdir -p {folder}; {_printed(text.encode())} > {path}")

    def files(self):
        listing = self.shell(f"tar -c --hard-dereference --ignore-failed-read {_WATCHED} 2>/dev/null | base64")
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(listing))) as archive:
            return {
                f"/{each.name}": (each.mode, archive.extractfile(each).read().decode(errors="surrogateescape"))
                if each.isfile()
                else (None, each.linkname or None)
                for each in archive
            }

    def undo_is_active(self):
        return self.shell(f"systemctl show --value -p ActiveState {_UNDO}").strip() != "inactive"

    def _process(self):
        script = "pid=$(systemctl show --value -p MainPID kubelet); echo $pid; tr '\\0' '\\n' </proc/$pid/cmdline"
        pid, *arguments = self.shell(f"{script} || true").splitlines()
        return int(pid), arguments

    def kubelet(self):
        deadline = self.now() + self.timeout
        while self.now() < deadline:
            process, configz = self._process(), self.lab.configz(self.name)
            if not configz:
                self.sleep(0.5)
            elif process[0] != self._known_pid:
                # It answers before its last checks, before it reports allocatable, and before it admits its pods.
                Node(self.lab, None, self.name).await_ready()
                self.sleep(1)
            if configz and process[1] and self._process() == process:
                self._known_pid = process[0]
                return Running(*process, configz)
        return None

    def restart_kubelet(self):
        self.shell("systemctl daemon-reload; systemctl restart kubelet")

    def pods(self):
        return self.lab.items("pods", self.namespace)

    def create_pod(self, name, resources=None, **spec):
        pod = self.lab.pod(self.namespace, name, self.name, "/bin/busybox sleep 86400", resources, **spec)
        self.lab.kubectl("create", "--validate=false", "-f", "-", stdin=json.dumps(pod))
        eventually(lambda: self.lab.get("pods", name, self.namespace)["status"]["phase"] != "Pending")

    def delete_pod(self, name):
        self.lab.kubectl("-n", self.namespace, "delete", "pod", name, "--grace-period=1")

    def label(self, key, value):
        self.lab.kubectl("label", "--overwrite", "node", self.name, f"{key}={value}" if value else f"{key}-")


def _printed(content):
    """A command that prints these bytes."""
    return f"echo {base64.b64encode(content).decode()} | base64 -d"
