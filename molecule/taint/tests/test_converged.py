"""What the converge step's taint did. A finalizer keeps each deleted pod readable."""

from datetime import datetime

import pytest
from support.lab import condition_of, eventually


@pytest.fixture(scope="module", autouse=True)
def _released_afterwards(lab):
    """The later tests need the node empty."""
    yield
    names = lab.kubectl("-n", "scenario-taint", "get", "pods", "-o", "name").split()
    lab.kubectl("-n", "scenario-taint", "patch", *names, "--type=merge", "-p", '{"metadata": {"finalizers": null}}')
    lab.kubectl("-n", "scenario-taint", "delete", "pods", "--all")


def deletion(lab, name):
    """The seconds from the taint to the pod's deletion by the taint eviction controller."""
    found = eventually(lambda: condition_of(lab.get("pods", name, "scenario-taint"), "DisruptionTarget"))
    assert found["reason"] == "DeletionByTaintManager"
    eventually(lambda: "deletionTimestamp" in lab.get("pods", name, "scenario-taint")["metadata"])
    (taint,) = lab.get("nodes", lab.workers[0])["spec"]["taints"]
    return (datetime.fromisoformat(found["lastTransitionTime"]) - datetime.fromisoformat(taint["timeAdded"])).seconds


def test_pods_go_in_the_order_of_their_tolerations_and_never_before(lab):
    at_once, five, twenty_five = (deletion(lab, name) for name in ("intolerant", "five-seconds", "twenty-five-seconds"))
    assert at_once < five < twenty_five
    assert five >= 5
    assert twenty_five >= 25


def test_the_tolerant_pod_outlasts_the_others(lab):
    deletion(lab, "twenty-five-seconds")
    pod = lab.get("pods", "tolerant", "scenario-taint")
    assert pod["status"]["phase"] == "Running"
    assert "deletionTimestamp" not in pod["metadata"]
