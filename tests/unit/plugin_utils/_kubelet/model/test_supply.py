"""Where memory and process IDs really end, and that the audit, the forecast and the check agree about it."""

import random

import pytest
from ansible_collections.headroom.eviction.plugins.filter.policy_review import policy_review
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import forecast, restart, signals
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.machine import machine_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import review_configz
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.signals import (
    ALLOCATABLE_MEMORY,
    IMAGEFS,
    MEMORY,
    NODEFS,
    PID,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._report import words
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import whole_units
from support.objects import container, pod
from support.sample_fleet import entry, render_page, render_table, report

MI, GI = 2**20, 2**30
HOST = {"kernel_memory": {"unreclaimable": 40 * MI, "min_free": 66 * MI, "active_cache": 38 * MI}}
STALLS = {"some": {"total": 9, "avg10": 1, "avg60": 12.5, "avg300": 3}}


class Machine:
    """A made-up 2Gi node whose daemons hold 112Mi and 38Mi of page cache, with figures as a kubelet derives them."""

    def __init__(self, hard, pages=0, minor=34, host=HOST, pods_use=0, **settings):
        self.host, self.version = host, f"v1.{minor}.0"
        self.configz = {"evictionHard": hard, "enforceNodeAllocatable": ["pods"], **settings}
        capacity = {"cpu": "2", "memory": "2Gi", "ephemeral-storage": "100Gi", "hugepages-2Mi": str(pages)}
        status = {"capacity": capacity, "allocatable": capacity, "nodeInfo": {"kubeletVersion": self.version}}
        self.node = {"metadata": {"name": "n"}, "status": status}
        reserved = sum(
            whole_units(settings.get(name, {}).get("memory", 0)) for name in ("kubeReserved", "systemReserved")
        )
        used = 150 * MI + pods_use
        available = 2 * GI - used - (pages if minor >= 37 else 0)
        pods = {"availableBytes": 2 * GI - reserved - pods_use, "workingSetBytes": pods_use, "rssBytes": pods_use}
        self.stats = {
            "memory": {"availableBytes": available, "workingSetBytes": used, "rssBytes": used - 38 * MI},
            "systemContainers": [
                {"name": "pods", "memory": pods},
                {"name": "kubelet", "startTime": "1", "memory": {"rssBytes": 40 * MI}},
                {"name": "runtime", "startTime": "2", "memory": {"rssBytes": 30 * MI}},
            ],
            "rlimit": {"maxpid": 10_000, "curproc": 300},
            "fs": disk(60 * GI, 100 * GI),
            "runtime": {"imageFs": disk(60 * GI, 100 * GI)},
        }
        self.summary = {"node": self.stats}

    def audit(self, koordlet=None):
        known = {
            "version": self.version,
            "settings": self.configz,
            "capacity": self.node["status"]["capacity"],
            "headroom": {signal: vars(seen) for signal, seen in signals.observe(self.summary).items()},
            "machine": machine_of(self.node, self.configz, self.summary, self.host),
        }
        return entry("n", known, {}, koordlet)

    def warning(self, code):
        return " ".join(each["message"] for each in self.audit()["findings"] if each["code"] == code)

    def forecast(self, signal=MEMORY, pods=()):
        return forecast.victim_order(self.node, signal, pods, self.summary, self.configz)

    def evictors(self):
        return [step["evictor"] for step in self.audit()["firing_order"]["memory"]]


def disk(available, capacity):
    return {"availableBytes": available, "capacityBytes": capacity}


def checked(kubelet, version="1.34", base=None, **capacity):
    verdict = policy_review({"kubelet": kubelet}, version, {"cpu": 2, "memory": "2Gi", **capacity}, base=base or {})
    return [each["code"] for each in verdict["warnings"]]


def test_a_threshold_below_the_huge_pages_never_fires_and_headroom_ends_with_the_memory():
    machine = Machine({MEMORY: "250Mi"}, pages=800 * MI)
    audited = machine.audit()

    assert "800Mi of huge pages" in machine.warning("threshold_unreachable")
    assert audited["signals"][MEMORY]["headroom"] == pytest.approx((2048 - 800 - 112 - 40 - 66) * MI, abs=3 * MI)
    assert audited["signals"][ALLOCATABLE_MEMORY]["headroom"] == audited["signals"][MEMORY]["headroom"]
    assert audited["firing_order"]["memory"][0]["remaining"] == audited["signals"][MEMORY]["headroom"]
    assert machine.evictors() == ["kernel", "hard"]
    assert words.steps(audited["firing_order"]["memory"])[1].endswith("Pods meet the kernel before this.")
    assert "250Mi (out of reach), ends after 1Gi" in render_page(report([audited]))


@pytest.mark.parametrize(("minor", "threshold", "left"), [(36, "1100Mi", 798), (37, "250Mi", 848)])
def test_a_threshold_above_the_huge_pages_fires_and_so_does_any_from_1_37(minor, threshold, left):
    machine = Machine({MEMORY: threshold}, pages=800 * MI, minor=minor)

    assert not machine.warning("threshold_unreachable")
    assert machine.audit()["signals"][MEMORY]["headroom"] == machine.forecast()["headroom"] == left * MI
    assert machine.evictors() == ["hard", "kernel"]


@pytest.mark.parametrize(("version", "codes"), [("1.36", ["threshold_unreachable"]), ("1.37", [])])
@pytest.mark.parametrize("kubelet", [{"hard": {MEMORY: "250Mi"}}, {"max_pod_grace_period": 5}])
def test_the_check_knows_huge_pages_from_the_size_alone(version, codes, kubelet):
    assert checked(kubelet, version, **{"hugepages-2Mi": "800Mi"}) == codes


def test_the_forecast_says_when_no_threshold_can_fire():
    machine = Machine({MEMORY: "250Mi"}, pages=800 * MI, host=None)
    ranked = machine.forecast()
    verdict = forecast.verdict(machine.node, machine.configz, {"evictionHard": {MEMORY: "300Mi"}}, [], machine.summary)

    assert (ranked["can_fire"], ranked["headroom"]) == (False, machine.audit()["signals"][MEMORY]["supply"])
    assert forecast.signal_report(MEMORY, [ranked], {}, forecast.Caps(0))["summary"]["unreachable"] == 1
    assert "threshold_unreachable" in [each["code"] for each in verdict["findings"]]


def test_koordlet_counts_huge_pages_as_used():
    koordlet = {"mode": "api", "active": ["BEMemoryEvict"], "thresholds": {"memoryEvictThresholdPercent": 75}}
    first = Machine({MEMORY: "250Mi"}, pages=800 * MI).audit(koordlet)["firing_order"]["memory"][0]
    assert (first["evictor"], first["remaining"]) == ("koordlet", (1536 - 800 - 150) * MI)


@pytest.mark.parametrize(("host", "kept", "estimate"), [(HOST, "66Mi", False), (None, "44Mi", True)])
def test_a_threshold_below_what_the_kernel_keeps_free_never_fires(host, kept, estimate):
    message = Machine({MEMORY: "50Mi"}, host=host).warning("threshold_unreachable")

    assert f"{kept} that the kernel keeps free (vm.min_free_kbytes)" in message
    assert ("estimate" in message) is estimate
    assert not Machine({MEMORY: "120Mi"}, host=host).warning("threshold_unreachable")


@pytest.mark.parametrize(
    ("shape", "warned"),
    [({}, True), ({"host": None, "pages": 50 * MI}, True), ({"kubeReserved": {"memory": "400Mi"}}, False)],
)
def test_the_kubelets_default_is_reported_only_where_it_is_known_to_fail_the_pods(shape, warned):
    assert bool(Machine({MEMORY: "100Mi"}, **shape).warning("threshold_unreachable")) is warned
    assert checked({"max_pod_grace_period": 5}, memory="64Gi") == []


def test_a_reservation_lets_a_low_threshold_stop_the_pods_before_the_kernel():
    machine = Machine({MEMORY: "50Mi"}, kubeReserved={"memory": "400Mi"})
    assert "still holds the pods to allocatable" in machine.warning("threshold_unreachable")
    assert machine.evictors() == ["allocatable", "kernel", "hard"]


def test_a_node_in_a_container_ends_at_the_containers_limit():
    machine = Machine({MEMORY: "200Mi"}, host={"memory_limit": GI})
    assert "1Gi beyond the memory limit" in machine.warning("threshold_unreachable")
    assert machine.audit()["signals"][MEMORY]["headroom"] == GI - 150 * MI


@pytest.mark.parametrize(("threshold", "warned"), [("500", True), ("2000", False)])
def test_a_pid_threshold_inside_the_unused_reservation_never_fires(threshold, warned):
    machine = Machine({MEMORY: "300Mi", PID: threshold}, systemReserved={"pid": "1000"})
    assert ("700 process IDs" in machine.warning("threshold_unreachable")) is warned
    assert machine.forecast(PID)["headroom"] == (9000 if warned else 7700)


@pytest.mark.parametrize(("behavior", "evictors"), [("NoSwap", []), ("LimitedSwap", ["swap"])])
def test_swap_delays_the_kernel_but_never_an_eviction(behavior, evictors):
    host = {**HOST, "swap": [GI, 0], "cgroup_version": 2}
    machine = Machine({MEMORY: "300Mi"}, host=host, memorySwap={"swapBehavior": behavior})
    audited, without = machine.audit(), Machine({MEMORY: "300Mi"}).audit()

    assert audited["signals"] == without["signals"]
    assert machine.evictors() == ["hard", *evictors, "kernel"]
    kernel, sooner = (each["firing_order"]["memory"][-1]["remaining"] for each in (audited, without))
    assert kernel - sooner == GI * len(evictors)
    assert f"1Gi of swap {'open' if evictors else 'closed'} to pods" in words.machine(audited)


def test_the_api_alone_shows_psi_and_swap_and_from_them_the_cgroup_version():
    machine = Machine({MEMORY: "300Mi"}, host=None)
    machine.stats["memory"]["psi"], machine.stats["swap"] = STALLS, {"swapAvailableBytes": 0}
    result = report([machine.audit()])

    assert "cgroup v2, no swap  n      memory 12.5%" in render_table(result)
    assert "Machine: cgroup v2, no swap. PSI: memory 12.5%." in render_page(result)


def test_the_zeros_of_a_kernel_without_psi_are_not_shown_as_figures():
    machine = Machine({MEMORY: "300Mi"}, host=None)
    machine.stats["memory"]["psi"] = {"some": dict.fromkeys(STALLS["some"], 0)}
    assert "Machine: cgroup version unknown, swap unknown. PSI: unknown." in render_page(report([machine.audit()]))


@pytest.mark.parametrize(
    ("host", "warned"), [({"cgroup_version": 2}, True), ({"cgroup_version": 1}, False), ({}, False)]
)
def test_memcg_notification_does_nothing_on_cgroup_v2(host, warned):
    machine = Machine({MEMORY: "300Mi"}, host=host, minor=35, kernelMemcgNotification=True)
    assert ("every 10 seconds" in machine.warning("memcg_notification_ignored")) is warned


@pytest.mark.parametrize(
    ("version", "base", "warned"), [("1.34", {}, False), ("1.35", {}, True), ("1.35", {"failCgroupV1": False}, False)]
)
def test_a_kubelet_that_refuses_cgroup_v1_tells_the_check_as_much(version, base, warned):
    assert checked({"kernel_memcg_notification": True}, version, base) == ["memcg_notification_ignored"] * warned


@pytest.mark.parametrize(
    ("kube", "system", "said"),
    [
        ("10Mi", "0", "kubeReserved[memory] is 10Mi, but the daemons outside the pods hold 112Mi"),
        ("80Mi", "20Mi", "kubeReserved[memory] is 80Mi and systemReserved[memory] is 20Mi, but"),
        ("10Mi", "500Mi", "kubeReserved[memory] is 10Mi, but Kubernetes' own daemons hold 70Mi"),
        ("0", "112Mi", ""),
        ("80Mi", "40Mi", ""),
        ("0", "0", ""),
    ],
)
def test_a_reservation_below_what_its_daemons_hold(kube, system, said):
    reserved = {"kubeReserved": {"memory": kube}, "systemReserved": {"memory": system}}
    message = Machine({MEMORY: "300Mi"}, pods_use=500 * MI, **reserved).warning("reservation_below_usage")
    assert message.startswith(said) if said else not message


def test_a_cgroup_that_the_kubelet_and_the_runtime_share_counts_once():
    machine = Machine({})
    machine.stats["systemContainers"][2] = {**machine.stats["systemContainers"][1], "name": "runtime"}
    assert machine.audit()["machine"]["daemon_memory"] == {"total": 112 * MI, "kubernetes": 40 * MI}


@pytest.mark.parametrize(
    ("signal", "reclaim", "audit", "check"),
    [(MEMORY, "1Gi", False, False), (MEMORY, "1700Mi", True, False), (NODEFS, "95%", True, True)],
)
def test_a_minimum_reclaim_that_can_never_be_met(signal, reclaim, audit, check):
    hard = {MEMORY: "300Mi", NODEFS: "10%"}
    machine = Machine(hard, pods_use=GI, evictionMinimumReclaim={signal: reclaim})
    offline = checked({"hard": hard, "minimum_reclaim": {signal: reclaim}}, **{"ephemeral-storage": "100Gi"})

    assert ("evict every pod" in machine.warning("reclaim_unreachable")) is audit
    assert ("reclaim_unreachable" in offline) is check


def test_the_firing_order_says_how_far_an_eviction_goes():
    first = Machine({MEMORY: "300Mi"}, evictionMinimumReclaim={MEMORY: "200Mi"}).audit()["firing_order"]["memory"][0]
    assert first["action"] == "evicts pods at once, until 500Mi is free"


@pytest.mark.parametrize("threshold", ["100Mi", "25%"])
def test_the_audit_and_the_forecast_judge_a_small_image_disk_by_its_own_size(threshold):
    machine = Machine({MEMORY: "300Mi", IMAGEFS: threshold})
    machine.stats["runtime"]["imageFs"] = disk(300 * MI, 400 * MI)
    verdict = forecast.verdict(machine.node, machine.configz, {}, [], machine.summary)

    assert "fires at 75% disk use" in machine.warning("eviction_before_image_gc")
    assert "eviction_before_image_gc" in [each["code"] for each in verdict["findings"]]


def test_two_disks_of_one_size_and_a_threshold_on_the_pods_get_one_answer():
    hard = {MEMORY: "200Mi", ALLOCATABLE_MEMORY: "1Gi", NODEFS: "10Gi", IMAGEFS: "55Gi"}
    machine = Machine(hard, host=None, imageGCHighThresholdPercent=100)
    machine.stats["runtime"]["imageFs"] = disk(90 * GI, 100 * GI)
    audited = machine.audit()

    for signal, resource, left in ((ALLOCATABLE_MEMORY, "memory", 1), (NODEFS, "nodefs", 50), (IMAGEFS, "imagefs", 35)):
        first = audited["firing_order"][resource][0]
        assert audited["signals"][signal]["headroom"] == machine.forecast(signal)["headroom"] == left * GI
        assert first["remaining"] == left * GI


@pytest.mark.parametrize(("minor", "first"), [(33, "ns/with-sidecar"), (34, "ns/plain")])
def test_the_forecast_and_the_guards_rank_by_the_nodes_own_release(minor, first):
    machine = Machine({MEMORY: "200Mi"}, minor=minor, pods_use=750 * MI)
    pods = [pod("with-sidecar", memory="256Mi", initContainers=[container("Always", memory="256Mi")])]
    pods.append(pod("plain", memory="256Mi"))
    machine.summary["pods"] = [
        {"podRef": {"uid": name}, "memory": {"workingSetBytes": size * MI}}
        for name, size in (("with-sidecar", 450), ("plain", 300))
    ]
    old, new = (
        review_configz(machine.version, machine.configz, machine.node["status"]["capacity"], changes)
        for changes in ({}, {"kubeReserved": {"memory": "1100Mi"}})
    )
    guards = restart.guards(restart.NodeState(machine.node, pods, machine.summary), old, new)

    assert machine.forecast(pods=pods)["pods"][0]["pod"] == first
    assert f"Likely victims: {first}." in " ".join(each.message for each in guards)


def test_on_any_machine_the_headroom_is_the_first_step_and_no_step_lies_on_the_wrong_side_of_the_kernel():
    rng, seen = random.Random(1), set()
    for _ in range(200):
        machine = Machine(
            {MEMORY: f"{rng.randrange(101, 700)}Mi"},
            pages=rng.choice([0, 200, 600]) * MI,
            minor=rng.choice([34, 37]),
            host=rng.choice([HOST, None]),
            pods_use=rng.randrange(400) * MI,
            kubeReserved={"memory": f"{rng.choice([0, 150, 900])}Mi"},
        )
        audited = machine.audit()
        rows, evictors = audited["signals"], machine.evictors()
        left = min(rows[signal]["headroom"] for signal in (MEMORY, ALLOCATABLE_MEMORY))
        fires = rows[MEMORY]["thresholds"]["hard"]["can_fire"]

        assert left == audited["firing_order"]["memory"][0]["remaining"] <= rows[MEMORY]["supply"]
        assert fires is not bool(machine.warning("threshold_unreachable"))
        assert fires or evictors.index("kernel") < evictors.index("hard")
        seen.add(evictors[0])
    assert seen == {"hard", "allocatable", "kernel"}
