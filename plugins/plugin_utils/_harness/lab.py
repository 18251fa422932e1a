"""A cluster that role `lab` made, reached through the files in its folder and never through the environment."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml

from .._k8s import nodes, paths
from .._k8s.api import Api, Object
from .._k8s.connection import connect
from .._k8s.waiting import Deadline, within
from .._values.errors import EvictionError

T = TypeVar("T")

#: The folder that holds `ansible_collections`, so that playbooks come from the same copy as this file.
_COLLECTIONS = Path(__file__).parents[6]
_COMMAND_SECONDS = 900


class LabError(Exception):
    """A test could not be set up or carried out. It says nothing about the workload."""


def eventually(check: Callable[[], T | None], seconds: float = 90, what: str | None = None) -> T:
    """Return the first true result of `check`. The deadline ends a failed test, and measures nothing."""
    deadline, pause = time.monotonic() + seconds, 0.4
    while not (result := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Still not true after {seconds} s: {what or check}")
        time.sleep(pause)
        pause = min(pause * 1.2, 1.2)  # A look may start a process.
    return result


def find_folder(start: Path) -> Path:
    """Return LAB_DIR, or else the nearest `.lab` from `start` upwards."""
    if named := os.environ.get("LAB_DIR"):
        return Path(named).expanduser().resolve()
    return next((each / ".lab" for each in (start, *start.parents) if (each / ".lab").is_dir()), start / ".lab")


class Lab:
    """`workers` and `control_plane` are names of nodes, and `image` is one with /bin/busybox that every node has."""

    def __init__(self, folder: Path) -> None:
        self.dir = folder
        if not (folder / "env").is_file():
            raise LabError(f"No lab is up in {folder}. Create one with role headroom.eviction.lab, or set LAB_DIR.")
        self.env = _environment(folder)
        self.engine, self.image = self.env["LAB_ENGINE"], self.env["LAB_PROBE_IMAGE"]
        self.groups = yaml.safe_load((folder / "inventory.yml").read_bytes())["all"]["children"]["lab"]["children"]
        self.workers: list[str] = list(self.groups["workers"]["hosts"] or ())
        self.control_plane: str = next(iter(self.groups["control_plane"]["hosts"]))
        #: Tells this cluster from an earlier one in the same folder.
        self.identity = hashlib.sha256(self._authority()).hexdigest()[:12]
        self.api: Api = connect({"kubeconfig": self.env["KUBECONFIG"]}, {}, lambda _warning: None)
        self._versions: dict[str, str] = {}

    def _authority(self) -> bytes:
        """Tools write into whichever file KUBECONFIG names, so even the lab's own may lead elsewhere by now."""
        query = "jsonpath={.clusters[0].cluster.certificate-authority-data}"
        trusted = base64.b64decode(self.kubectl("config", "view", "--minify", "--raw", "-o", query))
        if trusted != self.run(self.engine, "exec", self.control_plane, "cat", "/etc/kubernetes/pki/ca.crt").encode():
            raise LabError(
                f"The current context of {self.env['KUBECONFIG']} is not the cluster of {self.control_plane}, "
                "and tests act only on a lab. Switch that file back with kubectl config use-context."
            )
        return trusted

    def attempt(self, *command: object, stdin: str | None = None) -> subprocess.CompletedProcess[str]:
        """Run a program in the lab's environment, whatever its exit status.

        Ctrl-C lets it finish, as half of a playbook could still change a node after that has been put back.
        """
        words, pipe = ["timeout", str(_COMMAND_SECONDS), *map(str, command)], subprocess.PIPE
        with subprocess.Popen(
            words, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True
        ) as process:
            try:
                output, errors = process.communicate(stdin)
            except KeyboardInterrupt:
                process.communicate()
                raise
        return subprocess.CompletedProcess(words[2:], process.returncode, output, errors)

    def run(self, *command: object, stdin: str | None = None, check: bool = True) -> str:
        """Return a program's output, and fail if it does."""
        done = self.attempt(*command, stdin=stdin)
        if check and done.returncode:
            raise LabError(f"{' '.join(done.args)[:300]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def kubectl(self, *arguments: object, stdin: str | None = None, check: bool = True) -> str:
        """Return the output of kubectl."""
        return self.run("kubectl", *arguments, stdin=stdin, check=check)

    def shell(self, node: str, script: str, stdin: str | None = None, check: bool = True) -> str:
        """Return the output of a bash script that runs as root on a node."""
        return self.run(self.engine, "exec", "-i", node, "bash", "-ec", script, stdin=stdin, check=check)

    def playbook(self, name: str, variables: Mapping[str, Any]) -> str:
        """Run a playbook on the lab's inventory, and return its output."""
        return self._ansible("ansible-playbook", name, "--extra-vars", json.dumps(variables))

    def module(self, name: str, node: str, options: Mapping[str, Any]) -> str:
        """Run a module on one node, and return its output."""
        return self._ansible("ansible", node, "--module-name", name, "--args", json.dumps(options))

    def _ansible(self, *command: str) -> str:
        """It starts in the lab's folder, away from the project's ansible.cfg."""
        collections = f"ANSIBLE_COLLECTIONS_PATH={_COLLECTIONS}:{self.env['ANSIBLE_COLLECTIONS_PATH']}"
        return self.run("env", "-C", self.dir, collections, *command, "--inventory", self.dir / "inventory.yml")

    def get(self, resource: str, name: str, namespace: str | None = None) -> Object | None:
        """Return an object, or None if there is none. `resource` is a plural, such as `pods`."""
        return self.api.find(paths.resource(self._version(resource), resource, name, namespace=namespace))

    def items(self, resource: str, namespace: str | None = None, labels: str = "", fields: str = "") -> list[Object]:
        """Return the objects that match a label selector and a field selector."""
        path = paths.resource(self._version(resource), resource, namespace=namespace)
        return list(self.api.items(path, {"labelSelector": labels, "fieldSelector": fields}))

    def resources(self) -> list[dict[str, str]]:
        """Return the `name`, `version`, `namespaced` and `kind` of all that the API server serves now."""
        rows = [line.split() for line in self.kubectl("api-resources", "--no-headers", check=False).splitlines()]
        return [dict(zip(("name", "version", "namespaced", "kind"), (row[0], *row[-3:]))) for row in rows]

    def _version(self, resource: str) -> str:
        """A mistyped resource must not pass for a deleted object."""
        if resource not in self._versions:
            self._versions = {each["name"]: each["version"] for each in reversed(self.resources())}  # Core wins.
        if resource not in self._versions:
            raise LabError(f"The lab could not find the requested resource {resource!r}. Give a plural, such as pods.")
        return self._versions[resource]

    def configz(self, node: str) -> Object:
        """Return the settings that a node's kubelet runs with, or nothing while it does not answer."""
        try:
            with within(Deadline(5)):
                return nodes.configz(self.api, node, attempts=1)
        except EvictionError:
            return {}

    def stats(self, node: str) -> Object:
        """Return the kubelet's /stats/summary."""
        return nodes.stats_summary(self.api, node)


def _environment(folder: Path) -> dict[str, str]:
    listing = subprocess.check_output(["bash", "-c", '. "$1" && env -0', "-", folder / "env"], text=True)
    found = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
    own = {name: value for name, value in found.items() if not name.startswith(("K8S_AUTH_", "ANSIBLE_CONFIG"))}
    return {**own, "KUBECONFIG": str(folder / "kubeconfig")}
