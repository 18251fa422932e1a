"""Runs the playbooks against the simulated cluster, on a copy of the collection with stand-ins for the hosts."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from support.fleet_simulation.cluster import Cluster
from support.fleet_simulation.hosts import Hosts
from support.scripted_server import scripted_server

ROOT = Path(__file__).resolve().parents[2]

#: Appended to a feature's file. It asks the test's own process what the host would answer.
STAND_IN = """

def {function}(task, _step=None, host=None):
    import json, os, ssl, urllib.request
    from ansible.errors import AnsibleConnectionFailure
    from .._values.errors import EvictionError

    body = json.dumps(["{module}", host or task.params["node"], task.params, task.check_mode]).encode()
    context = ssl.create_default_context(cafile=os.environ["STAND_IN_CA"])
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    request = urllib.request.Request(os.environ["STAND_IN_URL"], body, {{"Content-Type": "application/json"}})
    result = json.load(urllib.request.urlopen(request, context=context))
    if result.get("code") == "host_unreachable":
        raise AnsibleConnectionFailure(result["msg"])
    if result.pop("failed", False):
        raise EvictionError(result.pop("code"), result.pop("msg"), **result)
    return result
"""
STOOD_IN = {
    "_kubelet/change.py": ("run", "kubelet_eviction"),
    "_kubelet/inspection.py": ("run", "kubelet_eviction_info"),
    "_drills/runner.py": ("check", "eviction_check"),
}


def collection_with_stand_ins(folder):
    """All but those files are links to the checkout."""
    copy = folder / "ansible_collections/headroom/eviction"
    for name, (function, module) in STOOD_IN.items():
        path = Path("plugins/plugin_utils", name)
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_text((ROOT / path).read_text() + STAND_IN.format(function=function, module=module))
    for pattern in ("meta", "roles", "playbooks", *("plugins" + "/*" * depth for depth in (1, 2, 3))):
        for source in ROOT.glob(pattern):
            if not (link := copy / source.relative_to(ROOT)).exists():
                link.symlink_to(source)


@contextmanager
def simulated_fleet(folder):
    """`env` leads a playbook to the cluster and the hosts, and `without_cluster` to the hosts alone."""
    cluster, turn = Cluster(), threading.Lock()
    hosts = Hosts(cluster)
    fleet = SimpleNamespace(cluster=cluster, hosts=hosts, on_request=lambda _request: None)

    def answer(request):
        with turn:
            fleet.on_request(request)
            cluster.settle()
            if request.path == "/stand-in":
                return hosts.call(*request.body)
            status, body = cluster.handle(request.method, request.path, request.query, request.body)
            return status, json.loads(json.dumps(body))

    collection_with_stand_ins(folder)
    with scripted_server(folder) as server:
        server.script, fleet.server = answer, server
        fleet.without_cluster = {
            "ANSIBLE_COLLECTIONS_PATH": str(folder),
            "STAND_IN_URL": f"{server.url}/stand-in",
            "STAND_IN_CA": server.ca_cert,
        }
        access = {
            "K8S_AUTH_HOST": server.url,
            "K8S_AUTH_SSL_CA_CERT": server.ca_cert,
            "K8S_AUTH_API_KEY": "t0ken-t0ken",
        }
        fleet.env = fleet.without_cluster | access
        yield fleet


def run_playbook(folder, playbook, inventory, *options, env=None):
    """`playbook` is a name or a list of plays. No cluster is configured but by `env` or the plays."""
    (folder / "inventory.json").write_text(json.dumps(inventory))
    if not isinstance(playbook, str):
        (folder / "play.yml").write_text(json.dumps(playbook))
        playbook = "play.yml"
    environ = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "LC_ALL": "C.UTF-8",
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".venv/collections"),
        "PYTHONPATH": str(ROOT / "tests/site"),
        **(env or {}),
    }
    command = [Path(sys.executable).with_name("ansible-playbook"), playbook, "-c", "local"]
    command += ["-i", "inventory.json"] if inventory else []
    done = subprocess.run(
        [*command, *options],
        cwd=folder,
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    marked = {mark: re.findall(rf"(?m)^(\S+) +: ok=.* {mark}=[1-9]", done.stdout) for mark in ("failed", "unreachable")}
    return SimpleNamespace(ok=done.returncode == 0, output=done.stdout, **marked)
