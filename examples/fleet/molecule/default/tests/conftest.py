"""The lab's workers as the tests see them. Molecule points kubectl at the lab."""

from __future__ import annotations

import json
import os
import subprocess
import uuid

import pytest
import testinfra

INVENTORY = os.path.dirname(os.environ["MOLECULE_INVENTORY_FILE"])


def kubectl(*arguments):
    return subprocess.run(["kubectl", *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


class Worker:
    """The lab's worker that stands for a pool."""

    def __init__(self, pool):
        (self.host,) = testinfra.get_hosts([f"ansible://{pool}"], ansible_inventory=INVENTORY)
        self.name = self.host.backend.get_hostname()

    def node(self):
        return json.loads(kubectl("get", "node", self.name, "-o", "json"))

    def kubelet(self):
        """The configuration that the kubelet is running with."""
        return json.loads(kubectl("get", "--raw", f"/api/v1/nodes/{self.name}/proxy/configz"))["kubeletconfig"]

    def drill(self, kind):
        """Run a drill, and return by pod what the kubelet has recorded of each eviction."""
        namespace = f"drill-{uuid.uuid4().hex[:8]}"
        variables = {"eviction_hosts": self.name, "verify_kinds": kind, "verify_namespace": namespace}
        playbook = ["ansible-playbook", "-i", INVENTORY, "headroom.eviction.verify", "-e", json.dumps(variables)]
        kubectl("create", "namespace", namespace)
        try:
            subprocess.run(playbook, stdin=subprocess.DEVNULL, check=True)
            events = kubectl("get", "events", "-n", namespace, "--field-selector", "reason=Evicted", "-o", "json")
        finally:
            kubectl("delete", "namespace", namespace, "--wait=false")
        return {event["involvedObject"]["name"]: event["message"] for event in json.loads(events)["items"]}


@pytest.fixture(scope="session")
def general():
    return Worker("pool_general")


@pytest.fixture(scope="session")
def batch():
    return Worker("pool_batch")
