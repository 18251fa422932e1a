import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import pods
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import admission, ranking
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import forecast as kubelet_forecast
from support.objects import container, pod

MIRROR = {"annotations": {"kubernetes.io/config.mirror": "kubelet-uid"}}


def summary(node=None, **stats):
    return {"node": node or {}, "pods": [{"podRef": {"uid": uid}, **figures} for uid, figures in stats.items()]}


def order(signal, found, stats):
    return [each.pod["metadata"]["name"] for each in ranking.rank(signal, found, stats)]


def test_requests_count_sidecars_init_containers_and_overhead():
    first = [container(memory="5"), container("Always", memory="2", cpu="1"), container(memory="9")]
    found = pod("p", containers=[container(memory="3", cpu="0.5")], initContainers=first, overhead={"cpu": "10m"})
    assert pods.requests(found) == {"memory": 11, "cpu": 1510}
    found["spec"]["resources"] = {"requests": {"memory": "20"}}
    assert pods.requests(found) == {"memory": 20, "cpu": 1510}


def test_memory_ranks_missing_stats_then_excess_then_priority_then_size():
    found = [pod("within", memory="900", priority=-5), pod("vip", priority=9), pod("near", memory="70"), pod("far")]
    found += [pod("unmeasured", priority=99), pod("done", status={"phase": "Succeeded"})]
    used = {"within": 900, "vip": 500, "near": 80, "far": 20}
    stats = summary(**{name: {"memory": {"workingSetBytes": size}} for name, size in used.items()})
    assert order("memory.available", found, stats) == ["unmeasured", "far", "near", "vip", "within"]


def test_pids_rank_priority_before_missing_stats():
    stats = summary(few={"process_stats": {"process_count": 1}}, many={"process_stats": {"process_count": 9}})
    found = [pod("few"), pod("many"), pod("unmeasured", priority=1)]
    assert order("pid.available", found, stats) == ["many", "few", "unmeasured"]


@pytest.mark.parametrize(
    ("image_fs", "container_fs", "nodefs", "imagefs"), [(100, 100, 111, 111), (50, 50, 110, 1), (50, 100, 111, 0)]
)
def test_disk_usage_counts_what_lies_on_the_signals_filesystem(image_fs, container_fs, nodefs, imagefs):
    volumes = [{"name": "disk", "emptyDir": {}}, {"name": "ram", "emptyDir": {"medium": "Memory"}}]
    runtime = {"imageFs": {"capacityBytes": image_fs}, "containerFs": {"capacityBytes": container_fs}}
    figures = {
        "containers": [{"rootfs": {"usedBytes": 1}, "logs": {"usedBytes": 10}}],
        "volume": [{"name": "disk", "usedBytes": 100}, {"name": "ram", "usedBytes": 1000}],
    }
    stats = summary({"fs": {"capacityBytes": 100}, "runtime": runtime}, p=figures)
    usage = [
        ranking.rank(f"{fs}.available", [pod("p", volumes=volumes)], stats)[0].usage for fs in ("nodefs", "imagefs")
    ]
    assert usage == [nodefs, imagefs]


def test_exempt_pods_are_marked_and_the_highest_threshold_sets_the_headroom():
    found = [pod("static", metadata=MIRROR), pod("critical", priority=2_000_000_000), pod("plain", memory="1Gi")]
    stats = summary({"memory": {"availableBytes": 600, "workingSetBytes": 400}}, plain={}, **{"kubelet-uid": {}})
    running = {"evictionHard": {"memory.available": "100"}, "evictionSoft": {"memory.available": "25%"}}
    entry = kubelet_forecast.victim_order("n", "memory.available", found, stats, running)
    assert [(each["rank"], each["exempt"], each["usage"]) for each in entry["pods"]] == [
        (1, None, 0),
        (None, "critical", None),
        (None, "static", 0),
    ]
    assert entry["headroom"] == 350


def aged(*found):
    for age, each in enumerate(found):
        each["metadata"]["creationTimestamp"] = str(age)
    return reversed(found)


def losers(found, memory):
    return [(each.pod["metadata"]["name"], each.reason) for each in admission.rejected(found, {"memory": memory})]


def test_admission_goes_by_age_and_a_smaller_pod_may_still_fit():
    done = pod("done", memory="9", status={"phase": "Failed"})
    found = aged(done, pod("old", memory="6"), pod("big", memory="6"), pod("small", memory="4"), pod("nothing"))
    assert losers(found, 10) == [("big", "OutOfmemory")]


def test_a_critical_pod_displaces_the_lowest_class_unless_even_that_is_too_little():
    def found():
        sure = pod("guaranteed", memory="4", status={"qosClass": "Guaranteed"})
        loose = pod("burstable", memory="4", status={"qosClass": "Burstable"})
        return aged(sure, loose, pod("critical", memory="9", priority=2_000_000_000))

    assert losers(found(), 13) == [("burstable", "Preempting")]
    assert losers(found(), 8) == [("critical", "OutOfmemory")]
