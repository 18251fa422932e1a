import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import pods
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import forecast as kubelet_forecast
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import ranking
from support.objects import container, node, pod

MIRROR = {"annotations": {"kubernetes.io/config.mirror": "kubelet-uid"}}


def summary(whole=None, **stats):
    return {"node": whole or {}, "pods": [{"podRef": {"uid": uid}, **figures} for uid, figures in stats.items()]}


def disk(size):
    return {"capacityBytes": size, "availableBytes": size // 2}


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
    runtime = {"imageFs": disk(image_fs), "containerFs": disk(container_fs)}
    figures = {
        "containers": [{"rootfs": {"usedBytes": 1}, "logs": {"usedBytes": 10}}],
        "volume": [{"name": "disk", "usedBytes": 100}, {"name": "ram", "usedBytes": 1000}],
    }
    stats = summary({"fs": disk(100), "runtime": runtime}, p=figures)
    usage = [
        ranking.rank(f"{fs}.available", [pod("p", volumes=volumes)], stats)[0].usage for fs in ("nodefs", "imagefs")
    ]
    assert usage == [nodefs, imagefs]


def test_exempt_pods_are_marked_and_the_highest_threshold_sets_the_headroom():
    found = [pod("static", metadata=MIRROR), pod("critical", priority=2_000_000_000), pod("plain", memory="1Gi")]
    stats = summary(
        {"memory": {"availableBytes": 6 * 10**9, "workingSetBytes": 4 * 10**9}}, plain={}, **{"kubelet-uid": {}}
    )
    running = {"evictionHard": {"memory.available": "100"}, "evictionSoft": {"memory.available": "25%"}}
    entry = kubelet_forecast.victim_order(node("n"), "memory.available", found, stats, running)
    assert [(each["rank"], each["exempt"], each["usage"]) for each in entry["pods"]] == [
        (1, None, 0),
        (None, "critical", None),
        (None, "static", 0),
    ]
    assert entry["headroom"] == 35 * 10**8


@pytest.mark.parametrize(("minor", "first"), [(33, "with-sidecar"), (34, "plain")])
def test_a_sidecars_request_adds_to_the_pods_from_1_34(minor, first):
    found = [
        pod("with-sidecar", memory="256", initContainers=[container("Always", memory="256")]),
        pod("plain", memory="256"),
    ]
    used = {"with-sidecar": 450, "plain": 300}
    stats = summary(**{name: {"memory": {"workingSetBytes": size}} for name, size in used.items()})
    assert ranking.victims("memory.available", found, stats, minor)[0].pod["metadata"]["name"] == first


def test_pod_level_resources_leave_no_storage_request():
    found = pod("p", containers=[container(**{"ephemeral-storage": "9"})], resources={"requests": {"memory": "5"}})
    assert [ranking.rank(signal, [found], {})[0].request for signal in ("memory.available", "nodefs.available")] == [
        5,
        0,
    ]


def test_ranking_goes_by_the_allocated_request():
    status = {"containerStatuses": [{"name": "main", "allocatedResources": {"memory": "4"}}]}
    found = pod("p", containers=[{"name": "main", **container(memory="20")}], status=status)
    assert ranking.rank("memory.available", [found], {})[0].request == 4
