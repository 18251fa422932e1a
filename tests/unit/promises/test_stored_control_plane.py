"""The record that an earlier release left on a control plane. Scenario `upgrade` has the other samples."""

from base64 import b64encode

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node.static_pods import RECORD
from ansible_collections.headroom.eviction.plugins.plugin_utils._taint_controller.plan import make_plan
from support import samples

FOLDER = "/etc/kubernetes/manifests"
SERVER = b"""kind: Pod
metadata: {name: kube-apiserver}
spec: {containers: [{name: kube-apiserver, image: "example/kube-apiserver:v1.34.3", command: [kube-apiserver]}]}
"""
RECORDED = samples.recorded("control_plane")


def writes(sample, wanted, release):
    files = {path: samples.content(file) for path, file in sample["after"].items()}
    files[f"{FOLDER}/kube-apiserver.yaml"] = SERVER
    read = {path: {"content": b64encode(content).decode()} for path, content in files.items()}
    return make_plan({"record": read.pop(RECORD), "manifests": read}, FOLDER, wanted, release).writes


@pytest.mark.parametrize("sample", RECORDED.values(), ids=RECORDED)
def test_the_record_is_kept_as_it_is_and_undone_to_the_byte(sample):
    assert writes(sample, sample["tasks"][-1], release=False) == {}
    assert writes(sample, {}, release=True) == {
        path: file and samples.content(file) for path, file in sample["before"].items()
    }
