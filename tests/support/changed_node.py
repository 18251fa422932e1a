"""A simulated node with the few moves that the tests of a change and its undo share."""

from support.simulation.simulated_node import SimulatedNode

JOURNAL = "/var/lib/headroom-eviction/kubelet.pending.json"
GRACE = {"max_pod_grace_period": 45}
TRIAL = {**GRACE, "revert_after": 60}


class ChangedNode(SimulatedNode):
    def set_with(self, fault, **options):
        return self.run("kubelet_eviction", options, fault=fault)

    def findings(self):
        return {each["code"]: each["message"] for each in self.info()["findings"]}

    def grace(self):
        return self.kubelet().configz.get("evictionMaxPodGracePeriod") or 0

    def systemctl(self, *arguments):
        return self.machine.systemd.systemctl(*arguments)

    def create_pod_with_config_map(self, name):
        """The pod and its ConfigMap have the same name."""
        self.machine.cluster.config_maps.add(name)
        self.create_pod(name, volumes=[{"name": "settings", "configMap": {"name": name}}])

    def phases(self):
        return {pod["metadata"]["name"]: pod["status"]["phase"] for pod in self.pods()}
