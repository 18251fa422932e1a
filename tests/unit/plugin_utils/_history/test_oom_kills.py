"""A container at its own limit, or a node out of memory."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.nodes import NodeNow
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.terminations import termination_of
from support.stopped_pods import GIB, MIB, found, history, kill, killing, logs, node, of_node, pod, stopped

SYSTEM_OOM = of_node("SystemOOM", "System OOM encountered", 96)
CROWD = [pod(f"other-{number}", request="1Gi") for number in range(4)]


@pytest.mark.parametrize(
    ("limit", "ago", "more", "others", "cause"),
    [
        (None, 100, {}, [], "oom_node"),
        ("8Gi", 100, {}, [node(capacity="7936Mi")], "oom_node"),
        ("1Gi", 100, {}, [], "oom_limit"),
        ("1Gi", 100, {}, [SYSTEM_OOM], "unknown"),
        ("1Gi", 100, {}, [SYSTEM_OOM, of_node("Starting", "Starting kubelet.", 97)], "oom_limit"),
        ("1Gi", 900, {}, [SYSTEM_OOM], "oom_limit"),
        ("1Gi", 100, {}, [pod("q", containerStatuses=stopped(101))], "unknown"),
        ("1Gi", 100, {}, CROWD, "unknown"),
        ("1Gi", 100, {"request": "1Gi"}, CROWD, "oom_limit"),
        ("1Gi", 100, {"node": "unread"}, [], "unknown"),
        ("1Gi", 9000, {}, [], "unknown"),
        ("1Gi", 9000, {"request": "1Gi", "qosClass": "Guaranteed"}, [], "oom_limit"),
    ],
)
def test_the_api_alone_names_a_limit_only_where_the_node_cannot_have_run_out(limit, ago, more, others, cause):
    killed = pod("p", limit=limit, containerStatuses=stopped(ago), **more)
    assert dict(found(killed, *others, keys=("pod", "cause")))["p"] == cause


def test_a_neighbour_of_many_processes_counts_with_what_the_kubelet_has_measured():
    pods = pod("p", limit="1Gi", containerStatuses=stopped()), pod("q")
    assert found(*pods) == ["oom_limit"]
    assert found(*pods, kubelet=NodeNow(usage={("uid-q", "main"): 6500 * MIB})) == ["unknown"]


def test_a_watcher_that_knows_only_the_pod_does_not_blame_its_limit():
    assert termination_of(pod("p", limit="1Gi", containerStatuses=stopped())).cause == "unknown"


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize(
    ("scope", "cause"), [("container", "oom_limit"), ("pod", "oom_limit"), ("pods", "oom_node"), ("node", "oom_node")]
)
def test_the_kernel_decides_and_counts_once(scope, cause, is_deleted):
    left = [] if is_deleted else [pod("p", limit="512Mi", containerStatuses=stopped(95)), SYSTEM_OOM]
    assert found(*left, journal=logs(kills=[kill("p", scope)]), keys=("pod", "cause", "usage")) == [
        ("p", cause, 500 * MIB)
    ]


def test_no_use_is_stated_that_the_node_could_not_have_held():
    assert found(journal=logs(kills=[kill("p", "node", usage=41 * GIB)]), keys=["usage"]) == [None]


def test_a_killed_pod_that_the_node_has_forgotten_is_named_by_its_events_or_listed_by_its_uid():
    journal = logs(kills=[kill("p", "node", pod=None)])
    assert found(killing("p", 50), journal=journal, keys=("pod", "stopped")) == [("p", "container"), ("p", "pod")]
    assert found(journal=journal, keys=("pod", "uid", "cause")) == [(None, "uid-p", "oom_node")]
    assert history(journal=journal, namespaces=["shop"])["summary"]["unplaced"] == 1


def test_each_run_of_a_container_is_a_termination_of_its_own():
    kills = [kill("p", "pod", 300, container_id="run-0"), kill("p", "pod", 101), kill("p", "pod", 100)]
    assert len(found(pod("p", containerStatuses=stopped()), journal=logs(kills=kills))) == 2


def test_a_node_that_is_a_container_does_not_take_its_neighbours_kills():
    shared = logs(kills=[kill("p", "pod"), kill("q", "pod"), kill(None, "node")], shares_kernel=True, own=["uid-p"])
    assert [each["name"] for each in history(journal=shared)["advice"]] == ["shop/p"]
