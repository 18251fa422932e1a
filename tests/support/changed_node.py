"""A simulated node with the few moves that the tests of a change and its undo share."""

from support.simulation.images import CONFIG, FLAGS
from support.simulation.simulated_node import SimulatedNode

JOURNAL = "/var/lib/headroom-eviction/kubelet.pending.json"
UNDO_UNIT = "headroom-eviction-undo-kubelet"
GRACE = {"max_pod_grace_period": 45}
TRIAL = {**GRACE, "revert_after": 60}
__all__ = ["CONFIG", "FLAGS", "GRACE", "JOURNAL", "TRIAL", "UNDO_UNIT", "ChangedNode"]


class ChangedNode(SimulatedNode):
    def attempt(self, check=False, fault=None, cluster_access=True, **options):
        return self.run("kubelet_eviction", options, check, fault, cluster_access)

    def set(self, **options):
        result = self.attempt(**options)
        assert not result.get("failed"), result
        return result

    def refuse(self, code, **options):
        """The message of a task that fails with the code and leaves the process and the files alone."""
        before = self.state()
        result = self.attempt(**options)
        assert (result.get("code"), result["changed"]) == (code, False), result
        assert self.state() == before
        return result["msg"]

    def findings(self):
        return {each["code"]: each["message"] for each in self.run("kubelet_eviction_info", {})["findings"]}

    def state(self):
        """The kubelet's process and the files, less the undo service's own."""
        return self.kubelet().pid, {path: file for path, file in self.files().items() if "undo" not in path}

    def grace(self):
        return self.kubelet().configz.get("evictionMaxPodGracePeriod") or 0

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def systemctl(self, *arguments):
        return self.machine.systemd.systemctl(*arguments)

    def phases(self):
        return {pod["metadata"]["name"]: pod["status"]["phase"] for pod in self.pods()}
