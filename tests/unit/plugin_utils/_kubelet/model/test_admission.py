"""The kubelet's admission of the pods that it finds running."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import admission, forecast, restart
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import Inputs, review
from support.objects import container, node, pod

MI, GI = 2**20, 2**30
GPU, CRITICAL = "example.com/gpu", 2_000_000_000
MIRROR = {"annotations": {"kubernetes.io/config.mirror": "kubelet-uid"}}
TAINT = {"key": "k", "effect": "NoExecute"}
CAPACITY = {"cpu": "8", "memory": "16Gi"}


def aged(*found):
    for age, each in enumerate(found):
        each["metadata"]["creationTimestamp"] = str(age)
    return list(reversed(found))


def losers(found, allocatable, on=None, devices=()):
    return [(each.pod["metadata"]["name"], each.reason) for each in admission.rejected(found, allocatable, on, devices)]


def asking(name, resource, amount, state="running", **status):
    statuses = {"containerStatuses": [{"name": "main", "state": {state: {}}, **status}]}
    return pod(name, containers=[{"name": "main", **container(**{resource: amount})}], status=statuses)


def kubelet(capacity=None, **config):
    return review(Inputs("1.34.3", config), capacity or CAPACITY)


def in_cluster(allocatable=(), capacity=(), **options):
    found = node("n", **options)
    found["status"] = {
        "nodeInfo": {"kubeletVersion": "v1.34.3"},
        "capacity": {**CAPACITY, **dict(allocatable), **dict(capacity)},
        "allocatable": {**CAPACITY, "pods": "110", **dict(allocatable)},
    }
    return found


def test_admission_goes_by_age_and_a_smaller_pod_may_still_fit():
    done = pod("done", memory="9", status={"phase": "Failed"})
    found = aged(done, pod("old", memory="6"), pod("big", memory="6"), pod("small", memory="4"), pod("nothing"))
    assert losers(found, {"memory": 10}) == [("big", "OutOfmemory")]
    assert losers(found, {"memory": 99, "pods": 3}) == [("nothing", "OutOfpods")]


def test_a_pod_that_is_being_deleted_takes_room_but_is_no_loss():
    def leaving():
        return pod("leaving", memory="6", metadata={"deletionTimestamp": "now"})

    assert losers(aged(leaving(), pod("stays", memory="6")), {"memory": 10}) == [("stays", "OutOfmemory")]
    assert losers(aged(pod("stays", memory="6"), leaving()), {"memory": 10}) == []


def test_a_pod_rejected_for_its_labels_leaves_its_room_to_others():
    found = aged(pod("picky", memory="6", nodeSelector={"disk": "ssd"}), pod("next", memory="6"))
    assert losers(found, {"memory": 10}, node("n")) == [("picky", "NodeAffinity")]


def test_a_critical_pod_displaces_the_lowest_class_unless_even_that_is_too_little():
    def found(**spec):
        sure = pod("guaranteed", memory="4", status={"qosClass": "Guaranteed"})
        loose = pod("burstable", memory="4", status={"qosClass": "Burstable"})
        return aged(sure, loose, pod("critical", memory="9", priority=CRITICAL, **spec))

    assert losers(found(), {"memory": 13}) == [("burstable", "Preempting")]
    assert losers(found(), {"memory": 8}) == [("critical", "UnexpectedAdmissionError")]
    assert losers(found(nodeSelector={"a": "b"}), {"memory": 13}, node("n")) == [("critical", "NodeAffinity")]


@pytest.mark.parametrize(("asked", "allocated", "fits"), [("20", "4", True), ("4", "20", False)])
def test_a_pending_resize_counts_as_allocated(asked, allocated, fits):
    one = asking("container", "memory", asked, allocatedResources={"memory": allocated})
    whole = pod("pod", resources={"requests": {"memory": asked}}, status={"allocatedResources": {"memory": allocated}})
    assert [not losers([each], {"memory": 10}) for each in (one, whole)] == [fits, fits]


@pytest.mark.parametrize(
    ("allocatable", "devices", "state", "reason"),
    [
        ({}, (), "running", None),
        ({GPU: 0}, (), "running", f"OutOf{GPU}"),
        ({GPU: 0}, (GPU,), "running", None),
        ({GPU: 4}, (GPU,), "waiting", "UnexpectedAdmissionError"),
        ({GPU: 4}, (), "waiting", None),
    ],
)
def test_extended_resources(allocatable, devices, state, reason):
    assert losers([asking("p", GPU, "1", state)], allocatable, devices=devices) == ([("p", reason)] if reason else [])


def test_an_extended_resource_that_a_claim_supplies_takes_none_of_the_nodes():
    found = asking("p", GPU, "1")
    found["status"]["extendedResourceClaimStatus"] = {"requestMappings": [{"resourceName": GPU}]}
    assert losers([found], {GPU: 0}) == []


@pytest.mark.parametrize(
    ("shape", "taint", "code"),
    [
        ({"nodeSelector": {"disk": "ssd"}}, None, "node_affinity_mismatch"),
        ({"nodeSelector": {"disk": "ssd"}, "metadata": MIRROR}, None, "node_affinity_mismatch"),
        ({"nodeSelector": {"kubernetes.io/os": "linux"}}, None, None),
        ({}, TAINT, "untolerated_taint"),
        ({"priority": CRITICAL}, TAINT, "untolerated_taint"),
        ({"metadata": MIRROR}, TAINT, None),
        ({"tolerations": [{"operator": "Exists", "tolerationSeconds": 0}]}, TAINT, None),
        ({}, {**TAINT, "effect": "NoSchedule"}, None),
        ({"metadata": {"labels": {"kubernetes.io/os": "windows"}}}, None, "os_mismatch"),
        ({"os": {"name": "windows"}}, None, "os_mismatch"),
        ({"containers": [container(**{GPU: "1"})]}, None, "extended_resource_shortage"),
        ({"containers": [container(**{"hugepages-2Mi": "4Mi"})]}, None, "allocatable_below_requests"),
    ],
)
def test_the_audit_and_the_forecast_name_the_pod_under_the_guards_code(shape, taint, code):
    on, pods = in_cluster({GPU: "0", "hugepages-2Mi": "2Mi"}, taints=[taint] if taint else []), [pod("p", **shape)]
    found = restart.findings(on, {}, pods)
    assert [(each.code, "ns/p" in each.message, each.pods) for each in found] == ([(code, True, {"p"})] if code else [])
    verdict = forecast.verdict(on, {}, {"evictionMaxPodGracePeriod": 9}, pods)
    assert (verdict["guards"], len(verdict["rejected"])) == ([each.as_dict() for each in found], len(found))


def test_through_the_api_unhealthy_devices_show_a_plugin():
    assert restart.findings(in_cluster({GPU: "0"}, {GPU: "2"}), {}, [asking("p", GPU, "1")]) == []


@pytest.mark.parametrize(
    ("second", "clash"),
    [({}, True), ({"hostIP": "10.0.0.1"}, True), ({"hostIP": "10.0.0.2"}, False), ({"protocol": "UDP"}, False)],
)
def test_host_ports_clash_by_number_protocol_and_address(second, clash):
    ports = {"old": {"hostIP": "10.0.0.1"}, "new": second}
    found = aged(*(pod(name, containers=[{"ports": [{"hostPort": 80, **port}]}]) for name, port in ports.items()))
    assert losers(found, {}) == ([("new", "NodePorts")] if clash else [])


def test_huge_pages_that_the_host_has_gained_since_the_start_come_out_of_memory():
    on, settings = in_cluster({"hugepages-2Mi": "0"}), kubelet(evictionHard={})
    state = restart.NodeState(on, [pod("p", memory="15Gi")], capacity={"hugepages-2Mi": "2Gi"})
    (guard,) = restart.guards(state, settings, settings)
    assert "memory would be 14Gi, but the pods request 15Gi" in guard.message


def test_a_reservation_that_leaves_less_memory_than_the_pods_use():
    usage = {"small": 512 * MI, "big": 12800 * MI}
    summary = {
        "node": {"systemContainers": [{"name": "pods", "memory": {"workingSetBytes": 13 * GI}}]},
        "pods": [{"podRef": {"uid": name}, "memory": {"workingSetBytes": used}} for name, used in usage.items()],
    }
    state = restart.NodeState(pods=[pod(name) for name in usage], summary=summary)
    old, new = (kubelet(systemReserved={"memory": size}) for size in ("1Gi", "4Gi"))
    (finding,) = restart.guards(state, old, new)
    assert "would be 12188Mi, but the pods use 13Gi. Likely victims: ns/big." in finding.message
    assert not list(restart.guards(state, old=new, new=old))
    unenforced = kubelet(systemReserved={"memory": "4Gi"}, enforceNodeAllocatable=["none"])
    assert not list(restart.guards(state, old, unenforced))


@pytest.mark.parametrize(
    ("before", "after", "enforced", "refused"),
    [
        (0, 998, "pods", True),
        (0, 5000, "pods", True),
        (0, 890, "pods", True),
        (0, 800, "pods", False),
        (999, 998, "pods", False),
        (0, 998, "none", False),
    ],
)
def test_a_pid_reservation_must_leave_the_pods_what_they_use_and_some_more(before, after, enforced, refused):
    old, new = (
        kubelet(
            systemReserved={"pid": str(each - each // 2)},
            kubeReserved={"pid": str(each // 2)},
            enforceNodeAllocatable=[enforced],
        )
        for each in (before, after)
    )
    summary = {
        "node": {"rlimit": {"maxpid": 1000, "curproc": 300}},
        "pods": [{"process_stats": {"process_count": 100}}],
    }
    for state in (restart.NodeState(host={"pod_tasks": 100}, max_pids=1000), restart.NodeState(summary=summary)):
        assert [each.code for each in restart.guards(state, old, new)] == ["allocatable_below_usage"] * refused
