"""The lab as tests see it: through its API, kubectl and the container engine, never through the collection."""

import json
import os
import shlex
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import yaml
from support.api import Api, path_of

ROOT = Path(__file__).resolve().parents[2]


def eventually(check, seconds=90, what=None):
    """The first true result of `check`. The deadline is generous: it ends a failed test, and measures nothing."""
    deadline, pause = time.monotonic() + seconds, 0.4
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s: {what or check.__code__}"
        time.sleep(pause)
        pause = min(pause * 1.2, 1.2)  # A look may start a process, and several scenarios share the CPU.
    return result


def condition_of(item, kind):
    """That condition of a pod or a Node; empty while it has not been reported."""
    return next((each for each in item["status"].get("conditions", ()) if each["type"] == kind), {})


def is_ready(pod):
    return condition_of(pod, "Ready").get("status") == "True"


class Lab:
    def __init__(self):
        self.dir = Path(os.environ.get("LAB_DIR") or ROOT / ".lab")
        assert (self.dir / "env").exists(), "the lab is not up: run make lab-up"
        listing = subprocess.check_output(["bash", "-c", '. "$1" && env -0', "-", self.dir / "env"], text=True)
        self.env = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
        self.env.pop("ANSIBLE_CONFIG", None)  # Molecule's own
        self.engine, self.image = self.env["LAB_ENGINE"], self.env["LAB_PROBE_IMAGE"]
        groups = yaml.safe_load((self.dir / "inventory.yml").read_text())["all"]["children"]["lab"]["children"]
        self.workers = list(groups["workers"]["hosts"])
        (self.control_plane,) = groups["control_plane"]["hosts"]
        self.machines = groups.get("machines", {}).get("hosts", {})
        self._entries = {}
        self._api = Api(self.dir / "kubeconfig")

    def run(self, *command, stdin=None, check=True):
        done = subprocess.run(
            command, input=stdin or "", env=self.env, capture_output=True, text=True, timeout=600, check=False
        )
        assert not check or done.returncode == 0, f"{command} failed: {done.stdout}{done.stderr}"
        return done.stdout

    def kubectl(self, *arguments, stdin=None, check=True):
        return self.run("kubectl", *arguments, stdin=stdin, check=check)

    def get(self, resource, name, namespace=None):
        """The object, or None if it does not exist."""
        return self._api.read(f"{path_of(resource, namespace)}/{name}")

    def items(self, resource, namespace=None, labels="", fields=""):
        return self._api.read(path_of(resource, namespace), labelSelector=labels, fieldSelector=fields)["items"]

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

    def keep_bytecode(self, node):
        """Spare the node's Python from compiling each module anew; see tests/site."""
        folder = "$(python3 -c 'import sysconfig; print(sysconfig.get_path(\"stdlib\"))')"
        self.shell(node, f"cat >{folder}/sitecustomize.py", stdin=(ROOT / "tests/site/sitecustomize.py").read_text())

    def ssh(self, machine):
        """The command that logs in to a machine. Calls share a connection, as a login is slow under emulation."""
        host = self.machines[machine]
        shared = ("ControlMaster=auto", "ControlPersist=30", "ControlPath=/tmp/lab-ssh-%C", "ServerAliveInterval=10")
        options = [*shlex.split(host["ansible_ssh_common_args"]), *(f"-o{option}" for option in shared)]
        return ["ssh", "-i", host["ansible_ssh_private_key_file"], *options, f"ops@{host['ansible_host']}"]

    def address(self, node):
        addresses = self.get("nodes", node)["status"]["addresses"]
        return next(each["address"] for each in addresses if each["type"] == "InternalIP")

    def configz(self, node):
        """What the node's kubelet runs with; empty while it does not answer."""
        answer = self._api.attempt(f"/api/v1/nodes/{node}/proxy/configz")
        return answer["kubeletconfig"] if answer else {}

    def stats(self, node):
        return self._api.read(f"/api/v1/nodes/{node}/proxy/stats/summary")

    def pods_memory(self, node):
        """The working set of all pods together, as the kubelet last measured it."""
        pods = next(each for each in self.stats(node)["node"]["systemContainers"] if each["name"] == "pods")
        return pods["memory"]["workingSetBytes"]

    def condition(self, node, kind):
        return condition_of(self.get("nodes", node), kind)["status"]

    @contextmanager
    def namespace(self):
        name = f"test-{uuid.uuid4().hex[:8]}"
        self._api.write("POST", path_of("namespaces"), {"metadata": {"name": name}})
        try:
            eventually(lambda: self.get("serviceaccounts", "default", name))
            yield name
        finally:
            self.kubectl("-n", name, "delete", "deployments,daemonsets,replicasets,pods", "--all", "--grace-period=1")
            self._api.write("DELETE", f"{path_of('namespaces')}/{name}")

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
