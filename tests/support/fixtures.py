"""What our scenarios have beside the fixtures of the pytest plugin."""

import pytest
from support.lab import Lab
from support.node import Node
from support.play import Player


@pytest.fixture(scope="session")
def lab():
    return Lab()


@pytest.fixture(scope="session")
def play(lab, tmp_path_factory):
    return Player(lab, tmp_path_factory.mktemp("plays"))


@pytest.fixture
def namespace(lab):
    """A namespace that goes, with its pods, when the test ends."""
    with lab.namespace() as name:
        yield name


@pytest.fixture
def kubelet(lab, play, worker):
    """The first worker; its kubelet and its Node are put back when the test ends."""
    return Node(lab, play, worker.name)


@pytest.fixture
def host(kubelet):
    """The first worker as testinfra reads it."""
    return kubelet.host


def pytest_sessionfinish(session):
    """A scenario in which no test passed has proved nothing."""
    passed = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("passed")
    if session.exitstatus == pytest.ExitCode.OK and not passed and not session.config.option.collectonly:
        session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
