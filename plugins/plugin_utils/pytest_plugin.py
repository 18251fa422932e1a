"""Fixtures that test a workload's eviction on a lab. docs/harness.md is their manual."""

from __future__ import annotations

import signal
from collections.abc import Callable, Generator, Iterator
from typing import Any

import pytest

from ._harness.lab import Lab, LabError, eventually, find_folder
from ._harness.model.terminations import Termination, Terminations
from ._harness.undo import Undo, await_namespaces, finish_abandoned, turn, undoing
from ._harness.worker import Worker

__all__ = ["Lab", "LabError", "Termination", "Terminations", "Worker", "eventually"]

_WORKERS = pytest.StashKey[dict[str, Worker]]()


@pytest.fixture(scope="session")
def lab(pytestconfig: pytest.Config) -> Iterator[Lab]:
    """The lab in LAB_DIR, or in the nearest folder `.lab`."""
    found = Lab(find_folder(pytestconfig.invocation_params.dir))
    yield found
    await_namespaces(found)


@pytest.fixture
def lab_undo(lab: Lab) -> Iterator[Undo]:
    """Takes back what the test does, and before that what a killed test has left. SIGTERM counts as Ctrl-C."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with turn(lab):
            finish_abandoned(lab)
            with undoing(lab) as undo:
                yield undo
    finally:
        signal.signal(signal.SIGTERM, earlier)


@pytest.fixture
def take_worker(lab: Lab, lab_undo: Undo, request: pytest.FixtureRequest) -> Callable[[str], Worker]:
    """Returns the worker of a given name."""
    taken = request.node.stash.setdefault(_WORKERS, {})

    def take(name: str) -> Worker:
        if name not in taken:
            taken[name] = Worker(lab, lab_undo, name, request.path.parent)
        worker: Worker = taken[name]
        return worker

    return take


@pytest.fixture
def worker(lab: Lab, take_worker: Callable[[str], Worker]) -> Worker:
    """The lab's first worker."""
    return take_worker(next(iter(lab.workers), "at all"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    """Show with each failure what happened to the pods, while the cluster still knows."""
    report = yield
    if report.failed and report.when != "teardown" and hasattr(report.longrepr, "addsection"):
        for taken in item.stash.get(_WORKERS, {}).values():
            for observer in taken.observers:
                try:
                    story = observer.story()
                except Exception as error:  # A hook that fails would end the session.
                    story = f"It could not be read: {error}"
                report.longrepr.addsection("Timeline", story)
    return report
