"""Fixtures for every scenario's tests."""

import pytest
from support.lab import Lab
from support.node import Node
from support.play import Player


@pytest.fixture(scope="session")
def lab():
    found = Lab()
    for worker in found.workers:
        found.keep_bytecode(worker)
    return found


@pytest.fixture(scope="session")
def play(lab, tmp_path_factory):
    return Player(lab, tmp_path_factory.mktemp("plays"))


@pytest.fixture
def namespace(lab):
    """A namespace that goes, with its pods, when the test ends."""
    with lab.namespace() as name:
        yield name


@pytest.fixture
def kubelet(lab, play):
    """The first worker; its kubelet and files are put back when the test ends."""
    with Node(lab, play, lab.workers[0]).restored() as node:
        yield node


@pytest.fixture
def host(kubelet):
    """The first worker as testinfra reads it."""
    return kubelet.host


def pytest_sessionfinish(session):
    """A verify step in which no test passed has proved nothing."""
    passed = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("passed")
    if session.exitstatus == pytest.ExitCode.OK and not passed and not session.config.option.collectonly:
        session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
