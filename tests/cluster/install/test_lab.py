"""The lab itself is sound."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils.pytest_plugin import LabError
from support.lab import eventually


def test_the_control_plane_passes_its_probes(lab):
    """One that does not is killed every few minutes, and takes other scenarios down with it."""

    def all_ready():
        pods = lab.items("pods", "kube-system", labels="tier=control-plane")
        return len(pods) == 4 and all(pod["status"]["containerStatuses"][0]["ready"] for pod in pods)

    eventually(all_ready)


def test_a_mistyped_resource_is_not_taken_for_a_deleted_object(lab):
    assert lab.get("pods", "absent", "default") is None
    with pytest.raises(LabError, match="could not find the requested resource"):
        lab.get("pod", "absent", "default")
