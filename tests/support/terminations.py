"""Makes the lab's real kubelets, controllers and kernel stop pods on a node under pressure, and watches them go."""

import json
import subprocess
from contextlib import contextmanager

from kubernetes.utils import parse_quantity
from support.lab import eventually
from support.node import TEST_UNIT_FILE
from support.workloads import failures

BOX = "/bin/busybox"
SLEEP = f"exec {BOX} sleep 3600"
#: The pods may use this much under `_restart_with_little_memory`, by a threshold far larger than any of them.
ROOM, THRESHOLD = 300, 4000
BYSTANDERS = ("bystander-0", "bystander-1", "bystander-2")


def holds(mebibytes):
    """A script whose process keeps that much memory, as nothing reads its pipe."""
    return f"{BOX} dd if=/dev/zero bs={mebibytes}M count=1 | {BOX} sleep 3600"


def writes(path):
    return f"{BOX} dd if=/dev/zero of={path} bs=1M count=4; {SLEEP}"


def memory(request):
    return {"requests": {"memory": request}}


@contextmanager
def priority_class(lab, name):
    lab.kubectl("create", "priorityclass", name, "--value=1000")
    try:
        yield
    finally:
        lab.kubectl("delete", "priorityclass", name)


class Watch:
    """kubectl's watch on a namespace's pods, which knows nothing of the collection."""

    def __init__(self, lab, namespace, path):
        command = ["kubectl", "get", "--raw", f"/api/v1/namespaces/{namespace}/pods?watch=1"]
        self._path = path
        with path.open("w") as file:
            self._process = subprocess.Popen(command, env=lab.env, stdin=subprocess.DEVNULL, stdout=file)

    def close(self):
        self._process.terminate()
        self._process.wait()

    def stopped(self):
        """By UID, the last state of each pod that went or ended, or one of whose containers did."""
        found = {}
        for change in map(json.loads, self._path.read_text().split("\n")[:-1]):
            pod, status = change["object"], change["object"]["status"]
            states = (each[state] for each in status.get("containerStatuses", ()) for state in ("state", "lastState"))
            has_ended = status["phase"] in ("Succeeded", "Failed") or any("terminated" in each for each in states)
            if has_ended or change["type"] == "DELETED" or pod["metadata"]["uid"] in found:
                found[pod["metadata"]["uid"]] = pod
        return found


def _restart_with(node, flags):
    flags = flags.replace("%", "%%")
    node.write(TEST_UNIT_FILE, f'[Service]\nEnvironmentFile=\nEnvironment="KUBELET_EXTRA_ARGS={flags}"\n')
    node.restart()


def restart_with_little_memory(lab, node):
    """By default, the kubelet would also take up to two minutes to measure a volume."""
    capacity = int(parse_quantity(lab.get("nodes", node.name)["status"]["capacity"]["memory"])) // 2**20
    reserved = f"--system-reserved=memory={capacity - THRESHOLD - ROOM}Mi"
    pressure = f"--eviction-hard=memory.available<{THRESHOLD}Mi --eviction-pressure-transition-period=1s"
    _restart_with(node, f"{reserved} {pressure} --volume-stats-agg-period=2s")


def by_memory_pressure(lab, namespace, node):
    """The hog has a priority, so the others go before it. They exit with 0, and so mostly keep no reason."""
    name, volumes = node.name, [{"name": "scratch", "emptyDir": {"sizeLimit": "1Mi"}}]
    script = f"until [ -e /scratch/go ]; do {BOX} sleep 1; done; {writes('/scratch/file')}"
    full = lab.pod(namespace, "scratch", name, script, memory("50Mi"), volumes=volumes)
    full["spec"]["containers"][0]["volumeMounts"] = [{"name": "scratch", "mountPath": "/scratch"}]
    polite = f"trap 'exit 0' TERM; {holds(12)} & wait"
    lab.start(
        full,
        lab.pod(namespace, "hog", name, holds(360), memory("10Mi"), priorityClassName=namespace),
        *(
            lab.pod(namespace, each, name, polite, memory("5Mi"), terminationGracePeriodSeconds=5)
            for each in BYSTANDERS
        ),
    )
    uid = lab.get("pods", "scratch", namespace)["metadata"]["uid"]
    node.shell(f"touch /var/lib/kubelet/pods/{uid}/volumes/kubernetes.io~empty-dir/scratch/go")
    restart_with_little_memory(lab, node)
    eventually(lambda: {"hog", "scratch"} <= failures(lab, namespace).keys())


def by_disk_pressure(lab, namespace, node):
    """All container nodes share one disk, so the threshold comes near the free space, and little is filled.

    It must not be crossed at the start, when the kubelet would turn the pod away and not evict it.
    """
    threshold = lab.stats(node.name)["node"]["fs"]["availableBytes"] - 100 * 2**20
    _restart_with(node, f"--eviction-hard=nodefs.available<{threshold} --eviction-pressure-transition-period=1s")
    eventually(lambda: lab.condition(node.name, "DiskPressure") == "False")
    lab.start(lab.pod(namespace, "writer", node.name, writes("/written")))
    missing = f"$(( $(df -B1 --output=avail /var/lib/kubelet | tail -1) - {threshold} + {50 * 2**20} ))"

    def is_evicted():
        node.shell(f"more={missing}; [ $more -le 0 ] || fallocate -l $more $(mktemp /var/lib/kubelet/fill.XXXX)")
        return "writer" in failures(lab, namespace)

    try:
        eventually(is_evicted)
    finally:
        node.shell("rm -f /var/lib/kubelet/fill.*")
