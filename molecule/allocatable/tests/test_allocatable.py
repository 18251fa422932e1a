"""The workers leave their pods 400Mi of allocatable memory, and enforce it."""

import pytest
from support import drills
from support.lanes import Lanes

lanes = Lanes()


def allocatable(lab, node):
    return int(lab.get("nodes", node)["status"]["allocatable"]["memory"].removesuffix("Ki")) * 1024


@lanes.test()
def test_none_lets_pods_outgrow_allocatable(lab, play, node):
    with drills.trial(play, node, enforce_node_allocatable=["none"]), drills.restricted_namespace(lab) as probes:
        assert drills.check(play, node, "allocatable")["code"] == "not_enforced"
        result = drills.check(play, node, "allocatable", expect="survives", namespace=probes)
        assert lab.pods_memory(node) < 100 * drills.MEBIBYTE, "the next drill would still find the hog in the figures"
        assert not lab.items("events", probes, fields="reason=Evicted")
        assert (result["passed"], result["verdict"]) == (True, "survived"), result
        assert result["evidence"]["taken"] > allocatable(lab, node)
        assert lab.condition(node, "MemoryPressure") == "False"


@lanes.test()
def test_pods_evicts_on_allocatable(lab, play, node):
    with drills.restricted_namespace(lab) as probes, drills.bystanders(lab, node):
        result = drills.check(play, node, "allocatable", namespace=probes, allow=drills.AT_RISK)
        drills.assert_evicted_by_kubelet(lab, result, "low on resource: memory")
    assert result["evidence"]["kubelet_evictions"] == {"allocatableMemory.available": 1}
    assert not result["staged"]


@pytest.mark.soak
@lanes.test()
def test_allocatable_beyond_the_cap_is_staged_and_comes_back(lab, play, node):
    configured = lab.configz(node)
    with drills.restricted_namespace(lab) as probes:
        run = drills.start_verify(
            play, node, verify_kinds="allocatable", verify_max_memory="350Mi", verify_namespace=probes
        )
        result = drills.results_of(run)["allocatable"]
        drills.assert_evicted_by_kubelet(lab, result, "low on resource: memory")
    assert result["staged"]
    assert result["evidence"]["kubelet_evictions"] == {"allocatableMemory.available": 1}
    assert lab.configz(node) == configured
