"""Each symptom of the runbook is brought about, and its commands end it."""

import json

import pytest
from support import drills, manual
from support.lab import eventually
from support.node import DROP_IN, TEST_UNIT_FILE, Node

BLOCKS = manual.blocks(manual.ROOT / "docs/runbook/README.md")
POLICY = {"kubelet": {"max_pod_grace_period": 40}}


@pytest.fixture
def node(lab, play, reader):
    with lab.restored(lab.workers[0]):
        reader.env["node"] = lab.workers[0]
        reader.inventory("nodes", "workers", lab.workers, eviction_policy=POLICY, kubelet_timeout=20)
        yield Node(lab, play, lab.workers[0])


@pytest.fixture
def steps(request, reader):
    """For the entry that the test is named after, a function for each block. Each has to be called."""
    blocks, done = [block for block in BLOCKS if name_of(block) == request.node.name], set()
    yield [lambda block=block: done.add(block) or reader.follow(block) for block in blocks]
    assert done == set(blocks)


def name_of(block):
    return "test_" + block.heading.lower().replace(" ", "_")


def is_cordoned(node):
    return node.lab.get("nodes", node.name)["spec"].get("unschedulable", False)


def test_every_entry_has_its_test():
    assert {name_of(block) for block in BLOCKS} - globals().keys() == set()


def test_pods_went(lab, play, node, reader, steps, namespace):
    one, many, with_journals = steps
    reader.env["pod"] = pod = f"web-{namespace}"
    lab.start(lab.pod(namespace, pod, node.name))
    drained = play.module("pod_evict", {"nodes": node.name, "namespaces": namespace, "allow": "unmanaged_pods"})
    assert (drained["failed"], lab.get("pods", pod, namespace)) == (False, None)

    assert "drain" in one()
    many()
    assert pod in (reader.folder / "explain.json").read_text()
    assert pod in with_journals()


def test_an_alert_fired(node, steps):
    (audit,) = steps
    before = node.state()
    assert "drift" in audit()
    assert node.state() == before


def test_a_rollout_halted(node, play, reader, steps):
    records, retry = steps
    node.write(TEST_UNIT_FILE, f"[Service]\nExecStartPre=/bin/sh -c '! test -e {DROP_IN} -a -e /run/hold-broken'\n")
    node.shell("systemctl daemon-reload; touch /run/hold-broken")
    variables = {"eviction_hosts": node.name, "eviction_policy": POLICY, "kubelet_timeout": 20}
    try:
        assert "kubelet_failed" in play.playbook("headroom.eviction.configure", variables).output
    finally:
        node.release()
    assert "rollout_halted" in play.playbook("headroom.eviction.configure", variables).output

    assert node.name in records().split()
    retry()
    assert node.configz()["evictionMaxPodGracePeriod"] == 40
    assert node.name not in records().split()


def test_a_node_is_still_cordoned(lab, play, node, steps, namespace):
    owner, after_a_rollout, after_a_person = steps
    play.module("pod_evict", {"nodes": node.name, "namespaces": namespace, "cordon_owner": "rollout"})
    assert (is_cordoned(node), json.loads(owner())["cordon"]["owner"]) == (True, "rollout")
    after_a_rollout()
    assert not is_cordoned(node)

    lab.kubectl("cordon", node.name)
    assert owner() == ""
    after_a_person()
    assert not is_cordoned(node)


def test_an_undo_is_unfinished(lab, node, steps, namespace):
    audit, configure = steps
    lab.kubectl("label", "node", node.name, "example.com/disk=ssd")
    lab.start(lab.pod(namespace, "picky", node.name, nodeSelector={"example.com/disk": "ssd"}))
    node.must_set(max_pod_grace_period=45, revert_after=600)
    lab.kubectl("label", "node", node.name, "example.com/disk-")
    node.shell("""cd /run/headroom-eviction; echo '{"due": 0, "trial": true}' >new; mv new kubelet.timer""")
    eventually(node.is_settled)
    assert node.configz()["evictionMaxPodGracePeriod"] == 45

    printed = audit()
    assert "undo_unfinished" in printed
    assert f"{namespace}/picky" in printed
    lab.kubectl("label", "node", node.name, "example.com/disk=ssd")
    configure()
    assert node.configz()["evictionMaxPodGracePeriod"] == 40
    assert node.read("/var/lib/headroom-eviction/kubelet.unfinished.json") is None
    assert lab.get("pods", "picky", namespace)["status"]["phase"] == "Running"


def test_a_drill_was_cancelled(lab, play, node, steps):
    (cleanup,) = steps
    run = play.start_module("eviction_check", {"kind": "taint", "node": node.name, "toleration_seconds": 600})
    eventually(lambda: drills.MARK in drills.leftovers(lab, node.name))
    run.kill()
    cleanup()
    eventually(lambda: drills.leftovers(lab, node.name) == [])
