"""Records what a release stores on a node, in a cluster and in a report, for the tests of every later release.

Run it once for each release, on a new lab: record_samples.py VERSION FOLDER, where FOLDER holds that release under
ansible_collections/.
"""

from __future__ import annotations

import json
import sys
import tempfile
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.lab import eventually
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.snapshot import WATCHED
from support import drills, samples
from support.lab import Lab
from support.node import Node
from support.play import Player

Sample = tuple[str, dict[str, Any]]
BACKUPS = "/var/lib/kubelet/.*.headroom-*"
CASES = yaml.safe_load(Path(__file__).with_name("sample_cases.yml").read_text())


def files_on(node: Node) -> dict[str, dict[str, Any]]:
    found = {}
    for line in node.shell(f"find {WATCHED} {BACKUPS} ! -type d -printf '%p %m %l\\n'", check=False).splitlines():
        path, mode, link = line.split(" ")
        if link:
            found[path] = {"link": link}
        else:
            found[path] = {"mode": mode, **samples.describe(b64decode(node.shell(f"base64 {path}")))}
    return found


def on_nodes(lab: Lab, play: Player, env: dict[str, str]) -> Iterator[Sample]:
    for name, case in CASES["nodes"].items():
        host = lab.control_plane if case.get("control_plane") else lab.workers[0]
        node = Node(lab, play, host)
        before = files_on(node)
        for options in case["tasks"]:
            result = play.module(case["module"], options, host, env=env)
            assert not result["failed"], result
        after = files_on(node)
        changed = [path for path in after if after[path] != before.get(path)]
        assert not play.module(case["module"], {"state": "absent"}, host, env=env)["failed"]
        yield (
            f"{'control_plane' if case.get('control_plane') else 'nodes'}/{name}",
            {
                **case,
                "before": {path: before.get(path) for path in changed},
                "after": {path: after[path] for path in changed},
            },
        )


def in_cluster(lab: Lab, play: Player, env: dict[str, str]) -> Iterator[Sample]:
    for name, case in CASES["objects"].items():
        with lab.namespace() as namespace:
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": case["objects"]})
            lab.kubectl("-n", namespace, "create", "-f", "-", stdin=listed)
            before = samples.read_back(lab, namespace, case["objects"])
            result = play.module(case["module"], {**case["options"], **samples.place(case, namespace)}, env=env)
            assert result["changed"], result
            after = samples.read_back(lab, namespace, case["objects"])
            lab.kubectl("-n", namespace, "delete", "-f", "-", stdin=listed)
        stated = {key: value for key, value in case.items() if key != "objects"}
        yield f"objects/{name}", {**stated, "before": before, "after": after}


def in_reports(lab: Lab, play: Player, env: dict[str, str]) -> Iterator[Sample]:
    for name, variables in CASES["reports"].items():
        where = {"eviction_hosts": lab.workers[0], f"{name}_report_dir": str(play.folder)}
        run = play.playbook(f"headroom.eviction.{name}", {**variables, **where}, env=env)
        assert run.ok, run.output
        report = json.loads((play.folder / f"{name}.json").read_text())
        yield f"reports/{name}", {"playbook": name, "variables": variables, "report": report}


def left_by_killed_runs(lab: Lab, play: Player, env: dict[str, str]) -> Iterator[Sample]:
    """A restart's Lease, and a drill's lock and objects."""
    node = lab.workers[0]
    with lab.namespace() as namespace, Node(lab, play, node).restored() as kubelet:
        change = {"max_pod_grace_period": 7, "lease_namespace": namespace}
        run = play.start_module("kubelet_eviction", change, kubelet.name, env=env)
        leases = eventually(lambda: lab.items("leases", namespace))
        assert run.ok, run.output
    yield "leftovers/restart_slot", {"metadata": {"labels": leases[0]["metadata"]["labels"]}, "spec": leases[0]["spec"]}

    run = play.start_module("eviction_check", {"kind": "taint", "node": node, "toleration_seconds": 60}, env=env)
    eventually(lambda: drills.MARK in drills.leftovers(lab, node))
    run.kill()
    (stored,) = lab.items("nodes", fields=f"metadata.name={node}")
    marked = [
        {key: item["metadata"][key] for key in ("name", "labels", "annotations")}
        for item in lab.items("namespaces", labels=drills.MARK)
    ]
    assert play.module("eviction_cleanup", {"nodes": node}, env=env)["changed"]
    lock = stored["metadata"]["annotations"][drills.MARK]
    yield "leftovers/drill", {"node": node, "lock": lock, "taints": stored["spec"]["taints"], "namespaces": marked}


def main(version: str, collections: str) -> None:
    lab = Lab()
    env = {"ANSIBLE_COLLECTIONS_PATH": collections, "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"}
    with tempfile.TemporaryDirectory() as folder:
        # The reports come first, or the history would list the Nodes that other cases add and remove.
        for record in (in_reports, in_cluster, left_by_killed_runs, on_nodes):
            for name, sample in record(lab, Player(lab, folder), env):
                path = samples.SAMPLES / version / f"{name}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(sample, indent=1) + "\n")
                print(f"Recorded {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
