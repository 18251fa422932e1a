"""Control planes that the lab cannot show, managed or with several members, read from a stand-in for the API."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.api import ApiError
from ansible_collections.headroom.eviction.plugins.plugin_utils._taint_controller.info import is_enabled, observe

OFF = "--controllers=*,-taint-eviction-controller"


class StandInApi:
    def __init__(self, pods=(), leader=None, events=()):
        self.pods, self.leader, self.events = pods, leader, events

    def items(self, path, query):
        if path.endswith("/events"):
            return self.events
        if self.pods is None:
            raise ApiError("forbidden", "no", 403)
        return [pod for pod in self.pods if query["labelSelector"] == pod["label"]]

    def get(self, path):
        if self.leader is None:
            raise ApiError("forbidden", "no", 403)
        return {"spec": {"holderIdentity": f"{self.leader}_1234"}}


def pod(node, *flags, program="kube-controller-manager", label="component"):
    return {
        "label": f"{label}={program}",
        "metadata": {"name": f"{program}-{node}", "namespace": "kube-system"},
        "spec": {"nodeName": node, "containers": [{"name": program, "command": [program, *flags]}]},
    }


def codes(info):
    return [finding["code"] for finding in info["findings"]]


@pytest.mark.parametrize(
    ("pods", "leader", "expected"),
    [
        ([pod("a")], None, True),
        ([pod("a", OFF, label="k8s-app")], None, False),
        ([pod("a", OFF), pod("b", OFF)], None, False),
        ([pod("a", OFF), pod("b.example.com")], "b", True),
        ([pod("a", OFF), pod("b")], "a", False),
        ([pod("a", OFF), pod("b")], None, None),
        ([pod("a", OFF, "--feature-gates=SeparateTaintEvictionController=false")], None, True),
        ([], None, None),
        (None, None, None),
    ],
)
def test_the_leader_decides_and_what_is_hidden_is_not_guessed(pods, leader, expected):
    assert is_enabled(StandInApi(pods, leader)) is expected


def test_a_managed_control_plane_says_so_and_still_counts_deletions():
    events = [
        {"message": "Marking for deletion Pod a/b", "count": 2},
        {"message": "Marking for deletion Pod a/c"},
        {"message": "Cancelling deletion of Pod a/d"},
    ]
    info = observe(StandInApi(events=events))
    assert (info["enabled"], info["default_not_ready_toleration_seconds"], info["recent_deletions"]) == (None, None, 3)
    assert codes(info) == ["control_plane_hidden"]


def test_members_that_differ_are_reported():
    servers = [pod(node, f"--default-not-ready-toleration-seconds={node}", program="kube-apiserver") for node in "12"]
    info = observe(StandInApi([pod("a", OFF), pod("b"), *servers], "b"))
    assert codes(info) == ["managers_disagree", "api_servers_disagree"]
    assert (info["default_not_ready_toleration_seconds"], info["default_unreachable_toleration_seconds"]) == (None, 300)
