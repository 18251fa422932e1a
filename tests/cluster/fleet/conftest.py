from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support.node import Node


@pytest.fixture
def workers(lab, play):
    """Six workers, whose kubelets and cordons are put back when the test ends."""
    assert len(lab.workers) >= 6, "this scenario needs a lab with LAB_WORKERS=6"
    stacks = {name: ExitStack() for name in lab.workers[:6]}
    with ThreadPoolExecutor(len(stacks)) as pool:
        yield [stack.enter_context(Node(lab, play, name).restored()) for name, stack in stacks.items()]
        list(pool.map(ExitStack.close, stacks.values()))
