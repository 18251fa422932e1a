"""Inodes and processes are counted for the whole host, so this scenario has the cluster to itself."""

from support import drills
from support.lanes import Lanes

lanes = Lanes()


def staged(lab, play, node, kind, words, *commands):
    """Run one kind through the playbook beside real pods, and see the kubelet end as it began."""
    configured = lab.configz(node)
    assert configured["evictionHard"].items() >= {"nodefs.inodesFree": "1000", "pid.available": "100"}.items()
    with drills.restricted_namespace(lab) as probes, drills.bystanders(lab, node, *commands):
        run = drills.start_verify(
            play, node, verify_kinds=kind, verify_namespace=probes, verify_staging="always", verify_allow=drills.AT_RISK
        )
        result = drills.results_of(run)[kind]
        drills.assert_evicted_by_kubelet(lab, result, words)
    assert run.ok
    assert (result["staged"], result["threshold"]["type"]) == (True, "soft")
    assert result["seconds"] >= result["threshold"]["grace_period"] == 5
    assert result["evidence"]["condition"]["seen"]
    assert lab.configz(node) == configured
    return result


@lanes.test()
def test_inodes(lab, play, node):
    staged(lab, play, node, "inodes", "low on resource: inodes")


@lanes.test()
def test_pid_takes_the_hog_before_a_pod_with_more_processes(lab, play, node):
    many = "for i in $(/bin/busybox seq 250); do /bin/busybox sleep 3600 & done"
    result = staged(lab, play, node, "pid", "low on resource: pids", many, many)
    assert result["evidence"]["pods"][0]["disruption"] == "TerminationByKubelet"
