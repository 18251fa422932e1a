"""How a pod stopped, from containerd's journal and from what the API showed of it."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._harness.model.terminations import (
    Terminations,
    stops_in,
    termination,
)

JOURNAL = r"""
100.250000 worker containerd[99]: time="T" level=info msg="StopContainer for \"abc\" with timeout 5 (s)"
100.260000 worker containerd[99]: time="T" level=info msg="Stop container \"abc\" with signal terminated"
%s
105.350000 worker containerd[99]: time="T" level=info msg="StopContainer for \"abc\" returns successfully"
130.000000 worker containerd[99]: time="T" level=info msg="StopContainer for \"abc\" with timeout 1 (s)"
"""
KILL = r'105.270000 worker containerd[99]: time="T" level=info msg="Kill container \"abc\""'
SPEC = {"nodeName": "worker", "containers": [{"name": "main"}]}
EVICTED = {
    "lastTransitionTime": "2030-01-01T00:00:00Z",
    "type": "DisruptionTarget",
    "status": "True",
    "reason": "TerminationByKubelet",
}


def evicted(journal, phase, events=(), **end):
    def pod(state, identifier="abc", **status):
        container = {"name": "main", "containerID": f"containerd://{identifier}" * ("running" in state), "state": state}
        return {
            "metadata": {"name": "web", "namespace": "shop", "uid": "u", "creationTimestamp": "2030-01-01T00:00:00Z"},
            "spec": SPEC,
            "status": {"containerStatuses": [container], **status},
        }

    condition = {**EVICTED, "message": "The node was low on resource: memory."}
    states = [pod({"running": {}}, phase="Running"), pod({"terminated": end}, phase=phase, conditions=[condition])]
    return termination([pod({"running": {}}, "earlier", phase="Running"), *states], events, stops_in(journal))


def test_an_evicted_pod_that_succeeded_was_still_evicted():
    found = evicted(JOURNAL % "", "Succeeded", exitCode=0)
    assert (found.cause, found.seconds, found.killed, found.exit_codes) == ("node_pressure", 5.1, False, {"main": 0})


@pytest.mark.parametrize("killed", [False, True])
def test_the_runtime_tells_of_a_kill_where_the_kubelet_has_lost_the_exit_code(killed):
    found = evicted(JOURNAL % (KILL * killed), "Failed", exitCode=137, reason="ContainerStatusUnknown")
    assert (found.killed, found.exit_codes) == (killed, {"main": None})


def test_an_earlier_restart_is_no_part_of_the_stop():
    def event(message, second):
        about = {"kind": "Pod", "namespace": "shop", "name": "web", "uid": "u"}
        return {
            "metadata": {},
            "involvedObject": about,
            "reason": "Killing",
            "message": message,
            "lastTimestamp": f"2033-05-18T03:{second}Z",
        }

    journal = (JOURNAL % KILL).replace("abc", "earlier") + (JOURNAL % "").replace("\n1", "\n20000001")
    events = [
        event("Container main failed liveness probe, will be restarted", "33:20"),
        event("Stopping container main", "34:56"),
    ]
    found = evicted(journal, "Succeeded", events, exitCode=0)
    assert (found.seconds, found.killed) == (pytest.approx(8.35, abs=0.1), False)


def test_a_survivor_and_a_mistyped_name_pass_for_nothing():
    went = Terminations([evicted("", "Succeeded", exitCode=0)], ["db"])
    assert ("web" in went, "db" in went, went["web"].pod) == (True, False, "web")
    with pytest.raises(AssertionError, match="No pod of db went"):
        went["db"]
    with pytest.raises(AssertionError, match="no workload named 'bd'"):
        assert "bd" not in went
