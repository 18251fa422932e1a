"""Generated taints and tolerations against the real taint eviction controller.

The Nodes are objects without a kubelet, since the controller never looks at more than objects.
"""

import json
import random
import time
from collections import Counter

import pytest
from support.fleet import ready_status
from support.lab import eventually
from support.workloads import uids

NODES, PODS_EACH = 12, 20
SHORT, LONG = 15, 3600
KEYS, VALUES = ("a", "example.com/b"), ("", "x", "y")


def some_taints(draw):
    slots = [(key, "NoExecute") for key in draw.sample(KEYS, draw.choice((1, 1, 2)))]
    slots += draw.sample([(key, effect) for key in KEYS for effect in ("NoSchedule", "PreferNoSchedule")], 1)
    return [{"key": key, "value": draw.choice(VALUES), "effect": effect} for key, effect in slots]


def some_toleration(draw):
    key, effect = draw.choice((*KEYS, *KEYS, "")), draw.choice(("NoExecute",) * 5 + ("", "NoSchedule"))
    operator = draw.choice(("Exists", "Exists", "Equal", "")) if key else "Exists"
    seconds = draw.choice((None, None, -1, 0, SHORT, LONG, LONG)) if effect == "NoExecute" else None
    value = "" if operator == "Exists" else draw.choice(VALUES)
    return {"key": key, "operator": operator, "value": value, "effect": effect, "tolerationSeconds": seconds}


class Heartbeat:
    """Keeps the node lifecycle controller from adding an unreachable taint to the experiment."""

    def __init__(self, lab, names):
        self.lab, self.names, self.last = lab, names, 0

    def __call__(self):
        if time.monotonic() - self.last > 10:
            self.last = time.monotonic()
            patch = json.dumps({"status": ready_status()})
            self.lab.kubectl("patch", "node", *self.names, "--subresource=status", "-p", patch)


@pytest.fixture
def nodes(lab, namespace):
    names = [f"{namespace}-{number}" for number in range(NODES)]
    node = {"apiVersion": "v1", "kind": "Node", "status": ready_status()}
    lab.apply(*({**node, "metadata": {"name": name}} for name in names))
    yield names
    lab.kubectl("delete", "nodes", *names, "--wait=false")
    lab.kubectl("delete", "--raw", f"/api/v1/namespaces/{namespace}/pods")


def test_every_pod_meets_the_forecast_fate(lab, play, namespace, nodes):
    draw, heartbeat = random.Random(3902), Heartbeat(lab, nodes)
    taints = {node: some_taints(draw) for node in nodes}
    combinations = []
    for node in nodes:
        lists = {}
        while len(lists) < PODS_EACH:
            tolerations = [some_toleration(draw) for _index in range(draw.choice((1, 2, 3, 4, 5)))]
            lists[repr(tolerations)] = tolerations
        combinations += [(node, tolerations) for tolerations in lists.values()]
    manifests = [lab.pod(namespace, f"p{n}", node, tolerations=each) for n, (node, each) in enumerate(combinations)]
    lab.kubectl("create", "-f", "-", stdin="\n".join(map(json.dumps, manifests)))
    heartbeat()

    steps = [{"headroom.eviction.eviction_forecast_info": {"nodes": node, "taints": taints[node]}} for node in nodes]
    forecasts = play.playbook([{"hosts": "localhost", "gather_facts": False, "tasks": steps}]).results
    expected = {each["pod"].split("/")[1]: each for result in forecasts for each in result["workloads"]}
    expected = {name: each for name, each in expected.items() if each["pod"].startswith(namespace)}
    classes = Counter(each["seconds"] for each in expected.values())
    assert classes.total() == NODES * PODS_EACH
    assert min(classes[seconds] for seconds in (0, SHORT, LONG, None)) >= 15, classes

    def named(*seconds):
        return {name for name, each in expected.items() if each["seconds"] in seconds}

    gone_after = {}

    def short_lived_are_gone():
        heartbeat()
        present = {pod["metadata"]["name"] for pod in lab.items("pods", namespace)}
        for name in expected.keys() - present - gone_after.keys():
            gone_after[name] = time.monotonic() - started
        return named(0, SHORT) <= gone_after.keys()

    heartbeat()
    started = time.monotonic()
    assert not play.module("node_taint", {"per_node": taints})["failed"]
    eventually(short_lived_are_gone, 180)
    assert gone_after.keys() == named(0, SHORT)
    assert min(gone_after[name] for name in named(SHORT)) >= SHORT
    for late in named(SHORT):
        neighbours = [name for name in named(0) if expected[name]["node"] == expected[late]["node"]]
        assert all(gone_after[name] <= gone_after[late] + 0.1 for name in neighbours)

    # Nobody waits an hour: lifting the taints makes the controller announce each timer that it was running.
    def cancelled():
        heartbeat()
        events = lab.items("events", namespace)
        found = {event["involvedObject"]["name"] for event in events if "Cancelling" in event["message"]}
        found -= gone_after.keys()  # It may also "cancel" a timer that has just fired.
        return found if found >= named(LONG) else None

    play.module("node_taint", {"nodes": nodes, "state": "absent"})
    assert eventually(cancelled, 180) == named(LONG)
    assert uids(lab, namespace).keys() == named(LONG, None)
