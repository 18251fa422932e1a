"""A drill names the real pods that it would hit."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model import workload
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model.pressure import Limit

MI = 2**20
MEMORY = "memory.available"
TAINT = {"key": "drill", "value": "1", "effect": "NoExecute"}


def pod(name="web", status=None, **spec):
    container = {"resources": {"requests": {"memory": "100Mi"}}}
    return {
        "metadata": {"namespace": "shop", "name": name, "uid": name},
        "spec": {"containers": [container], **spec},
        "status": status or {"phase": "Running"},
    }


def using(mebibytes):
    return {"pods": [{"podRef": {"uid": "web"}, "memory": {"workingSetBytes": mebibytes * MI}}]}


def named(findings):
    return any(finding.code == "workload_at_risk" and "shop/web" in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("real", "at_risk"),
    [
        (pod(), True),
        (pod(priority=2_000_001_000), True),
        (pod(tolerations=[{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 3600}]), True),
        (pod(tolerations=[{"operator": "Exists"}]), False),
        (pod(status={"phase": "Succeeded"}), False),
    ],
)
def test_taint(real, at_risk):
    assert named(workload.hit_by_taint([real], TAINT)) is at_risk


@pytest.mark.parametrize(
    ("real", "summary", "at_risk"),
    [
        (pod(), using(9000), False),
        (pod(priority=-10), using(9000), False),
        (pod(priority=workload.LOWEST_PRIORITY), using(101), True),
        (pod(priority=-(2**31)), using(0), True),
        (pod(), {}, True),
        (pod(priority=2_000_000_000), {}, False),
    ],
)
def test_ranking_ahead_of_the_hog(real, summary, at_risk):
    assert named(workload.ahead_of_hog(MEMORY, [real], summary, 34)) is at_risk


@pytest.mark.parametrize(("summary", "ready"), [({}, False), (using(0), False), (using(1), True)])
def test_a_hog_whose_memory_still_reads_zero_would_not_go_first(summary, ready):
    assert workload.seen_over_request(MEMORY, pod(containers=[{}]), summary) is ready


@pytest.mark.parametrize(("distance", "reclaim", "at_risk"), [(300, 0, False), (10, 0, True), (300, 500, True)])
def test_next_round(distance, reclaim, at_risk):
    limit = Limit(MEMORY, "hard", "100Mi", 100 * MI, (100 + distance) * MI, reclaim=reclaim * MI)
    assert named(workload.next_victim(limit, [pod()], using(50), 34)) is at_risk
    assert workload.next_victim(limit, [], {}, 34) == []
