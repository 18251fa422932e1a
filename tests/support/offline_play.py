"""Runs the playbooks with no node, on a copy of the collection in which kubelet_eviction is a stand-in."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[2]

#: It notes each call, and answers with the host's variable `in_check` or `for_real`; by default, with a change.
STAND_IN = """
import json, os
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        call = {"host": task_vars["inventory_hostname"], "check": self._task.check_mode, "options": self._task.args}
        with open(os.environ["KUBELET_CALLS"], "a") as calls:
            print(json.dumps({**call, "batch": list(task_vars["ansible_play_batch"])}), file=calls)
        answer = task_vars.get("in_check" if self._task.check_mode else "for_real", {})
        if answer == "unreachable":
            raise AnsibleConnectionFailure("No route to the host")
        found = {"node_name": task_vars.get("found_node", call["host"]), "control_plane": "cp" in call["host"]}
        return {"changed": True, "tmp": self._make_tmp_path(), **found, **answer}
"""


def collection_with_stand_in(folder):
    """The path to give Ansible. All but the one action are links to the checkout."""
    copy = folder / "ansible_collections/headroom/eviction"
    (copy / "plugins/action").mkdir(parents=True)
    (copy / "plugins/action/kubelet_eviction.py").write_text(STAND_IN)
    for source in (
        *(ROOT / name for name in ("meta", "roles", "playbooks")),
        *ROOT.glob("plugins/*"),
        *ROOT.glob("plugins/action/*"),
    ):
        if not (link := copy / source.relative_to(ROOT)).exists():
            link.symlink_to(source)
    return folder


class Nodes:
    """A script for the scripted server, which holds Nodes without pods and keeps what is patched."""

    def __init__(self, *names):
        self.stored = {name: {"metadata": {"name": name, "resourceVersion": "1"}, "spec": {}} for name in names}

    def __call__(self, request):
        name = request.path.partition("/nodes/")[2]
        if not name:
            return {"metadata": {}, "items": list(self.stored.values()) if request.path.endswith("/nodes") else []}
        if name not in self.stored:
            return 404, {"kind": "Status", "reason": "NotFound"}
        if request.method == "PATCH" and "dryRun" not in request.query:
            for part in ("metadata", "spec"):
                self.stored[name][part] |= request.body.get(part, {})
        return self.stored[name]

    def taints(self):
        specs = {name: node["spec"].get("taints") for name, node in self.stored.items()}
        return {name: [taint["key"] for taint in taints] for name, taints in specs.items() if taints}


def run_playbook(folder, playbook, inventory, *options, env=None):
    """`playbook` is a name or a list of plays. No cluster is configured but by `env` or the plays."""
    calls = folder / "calls"
    calls.write_text("")
    (folder / "inventory.json").write_text(json.dumps(inventory))
    if not isinstance(playbook, str):
        (folder / "play.yml").write_text(json.dumps(playbook))
        playbook = "play.yml"
    environ = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "LC_ALL": "C.UTF-8",
        "ANSIBLE_COLLECTIONS_PATH": str(folder),
        "PYTHONPATH": str(ROOT / "tests/site"),
        "KUBELET_CALLS": str(calls),
        **(env or {}),
    }
    if not (folder / "ansible_collections").exists():
        collection_with_stand_in(folder)
    command = [Path(sys.executable).with_name("ansible-playbook"), playbook, "-i", "inventory.json", "-c", "local"]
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
    made = [json.loads(line) for line in calls.read_text().splitlines()]
    return SimpleNamespace(
        ok=done.returncode == 0, output=done.stdout, calls=made, changes=[call for call in made if not call["check"]]
    )
