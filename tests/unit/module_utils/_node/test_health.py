"""Whether a restarted kubelet stays up, on a simulated node."""

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.errors import EvictionError
from ansible_collections.headroom.eviction.plugins.module_utils._node.health import Service
from support.simulation.simulated_node import SimulatedNode

LOG = "/var/log/kubelet.log"


@pytest.fixture
def node():
    with SimulatedNode.booted() as node:
        yield node


def restart(node, port="10248", **more):
    with node.machine.entered(lambda *_given: None):
        return Service("kubelet.service", ("127.0.0.1", port) if port else None, 2, **more).restart(5)


@pytest.mark.parametrize("port", ["10248", None])
def test_it_returns_the_new_process(node, port):
    before = node.kubelet().pid
    assert restart(node, port) == [node.kubelet().pid] != [before]


def test_one_that_never_answers_fails_at_the_timeout(node):
    with pytest.raises(EvictionError, match="not healthy within the timeout of 5 s"):
        restart(node, "1")


@pytest.mark.parametrize("rotated", [False, True])
def test_only_what_its_log_file_has_gained_is_quoted(node, rotated):
    earlier = "F0101 an earlier failure, which was put right long ago\n"
    node.write(LOG, earlier)

    def fail(config):
        node.machine.disk.write(LOG, ("" if rotated else earlier) + "I0102 starting\nF0102 no such flag\n")
        node.machine.kubelet.process.exit(1)

    node.machine.refuses = fail
    with pytest.raises(EvictionError, match=r"exited\. It said: F0102 no such flag\.$"):
        restart(node, log_file=LOG)
