"""The plugin's lab, with what only our own tests need: machines, a quicker shell and small pods."""

import json
import os
import shlex
from contextlib import contextmanager
from pathlib import Path

from ansible_collections.headroom.eviction.plugins.plugin_utils._harness import lab as plugin
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.lab import eventually
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.undo import undoing

ROOT = Path(__file__).resolve().parents[2]


def condition_of(item, kind):
    """That condition of a pod or a Node; empty while it has not been reported."""
    return next((each for each in item["status"].get("conditions", ()) if each["type"] == kind), {})


def is_ready(pod):
    return condition_of(pod, "Ready").get("status") == "True"


class Lab(plugin.Lab):
    def __init__(self):
        super().__init__(plugin.find_folder(ROOT))
        self.machines = self.groups.get("machines", {}).get("hosts", {})
        self._entries = {}

    def apply(self, *objects):
        self.kubectl("apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def shell(self, node, script, stdin=None, check=True):
        if node in self.machines:
            return self.run(*self.ssh(node), f"sudo bash -ec {shlex.quote(script)}", stdin=stdin, check=check)
        return self.run(*self.entry(node), "bash", "-ec", script, stdin=stdin, check=check)

    def entry(self, node):
        """The command that runs a program in a container. Podman takes several times the CPU of runc for that."""
        if node not in self._entries:
            found = json.loads(self.run(self.engine, "inspect", node))[0]
            is_runc = Path("/run/runc", found["Id"]).exists() if os.geteuid() == 0 else False
            self._entries[node] = ("runc", "exec", found["Id"]) if is_runc else (self.engine, "exec", "-i", node)
        return self._entries[node]

    def ssh(self, machine):
        """The command that logs in to a machine. Calls share a connection, as a login is slow under emulation."""
        host = self.machines[machine]
        shared = ("ControlMaster=auto", "ControlPersist=30", "ControlPath=/tmp/lab-ssh-%C", "ServerAliveInterval=10")
        options = [*shlex.split(host["ansible_ssh_common_args"]), *(f"-o{option}" for option in shared)]
        return ["ssh", "-i", host["ansible_ssh_private_key_file"], *options, f"ops@{host['ansible_host']}"]

    def address(self, node):
        addresses = self.get("nodes", node)["status"]["addresses"]
        return next(each["address"] for each in addresses if each["type"] == "InternalIP")

    def pods_memory(self, node):
        """The working set of all pods together, as the kubelet last measured it."""
        pods = next(each for each in self.stats(node)["node"]["systemContainers"] if each["name"] == "pods")
        return pods["memory"]["workingSetBytes"]

    def condition(self, node, kind):
        return condition_of(self.get("nodes", node), kind)["status"]

    @contextmanager
    def namespace(self):
        with undoing(self) as undo:
            yield undo.namespace()

    @contextmanager
    def restored(self, *nodes):
        """Afterwards the nodes' kubelets and Node objects are as they are now."""
        with undoing(self) as undo:
            for node in nodes:
                undo.node(node)
            yield

    def pod(self, namespace, name, node, script="/bin/busybox sleep 3600", resources=None, labels=None, **spec):
        """The manifest of a small pod bound to a node."""
        container = {
            "name": "main",
            "image": self.image,
            "command": ["/bin/busybox", "sh", "-c", script],
            "resources": resources or {},
        }
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "namespace": namespace, "labels": labels or {}},
            "spec": {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [container], **spec},
        }

    def start(self, *pods):
        """Create the pods and wait until they are ready."""
        self.apply(*pods)
        namespace, names = pods[0]["metadata"]["namespace"], {pod["metadata"]["name"] for pod in pods}

        def are_ready():
            return names <= {pod["metadata"]["name"] for pod in self.items("pods", namespace) if is_ready(pod)}

        eventually(are_ready, 120, f"{sorted(names)} are ready")
