from contextlib import ExitStack

import pytest
from support.node import Node
from support.workloads import restored


@pytest.fixture
def workers(lab, play):
    """Six workers, whose kubelets and cordons are put back when the test ends."""
    assert len(lab.workers) >= 6, "this scenario needs a lab with LAB_WORKERS=6"
    with ExitStack() as stack:
        stack.enter_context(restored(lab, *lab.workers))
        yield [stack.enter_context(Node(lab, play, name).restored()) for name in lab.workers[:6]]
