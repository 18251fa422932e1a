"""Makes the lab's real kubelets, controllers and kernel end pods, without the collection."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from kubernetes.utils import parse_quantity
from support.lab import eventually
from support.node import TEST_UNIT_FILE
from support.workloads import failures, restored, tolerate, workload

BOX = "/bin/busybox"
SLEEP = f"exec {BOX} sleep 3600"
TAINT = "example.com/history"
SEAT = "example.com/seat"
#: Keeps a deleted pod in the API, as a long grace period would.
FINALIZER = "example.com/history"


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


def provoke(lab, namespace, pressed, other):
    """End pods under pressure on the Node object `pressed`, and meanwhile in the other ways on the node `other`."""
    with priority_class(lab, namespace), ThreadPoolExecutor() as pool:
        pressure = pool.submit(_by_pressure, lab, namespace, pressed)
        ways = (_by_limits, _by_preemption, _by_choice)
        for way in [pool.submit(way, lab, namespace, other) for way in ways]:
            way.result()
        _by_api_and_taint(lab, namespace, other)
        pressure.result()


def release(lab, namespace):
    """Let the pod go that the finalizer holds."""
    patch = '{"metadata": {"finalizers": null}}'
    lab.kubectl("-n", namespace, "patch", "pod", "drained", "--type=merge", "-p", patch, check=False)


def _restart_with(node, flags):
    flags = flags.replace("%", "%%")
    node.write(TEST_UNIT_FILE, f'[Service]\nEnvironmentFile=\nEnvironment="KUBELET_EXTRA_ARGS={flags}"\n')
    node.restart()


def _by_pressure(lab, namespace, node):
    """The pods may use 200Mi. The hog takes more but has a priority, so that the bystander goes before it."""
    name = node.name
    volumes = [{"name": "scratch", "emptyDir": {"sizeLimit": "1Mi"}}]
    script = f"until [ -e /scratch/go ]; do {BOX} sleep 1; done; {writes('/scratch/file')}"
    full = lab.pod(namespace, "scratch", name, script, memory("50Mi"), volumes=volumes)
    full["spec"]["containers"][0]["volumeMounts"] = [{"name": "scratch", "mountPath": "/scratch"}]
    lab.start(
        full,
        lab.pod(namespace, "hog", name, holds(260), memory("10Mi"), priorityClassName=namespace),
        lab.pod(namespace, "bystander", name, holds(12), memory("5Mi")),
    )
    capacity = int(parse_quantity(lab.get("nodes", name)["status"]["capacity"]["memory"])) // 2**20
    uid = lab.get("pods", "scratch", namespace)["metadata"]["uid"]
    node.shell(f"touch /var/lib/kubelet/pods/{uid}/volumes/kubernetes.io~empty-dir/scratch/go")
    flags = f"--system-reserved=memory={capacity - 600}Mi --eviction-hard=memory.available<400Mi"
    # By default, the kubelet takes up to two minutes to measure a volume.
    _restart_with(node, f"{flags} --volume-stats-agg-period=2s")
    eventually(lambda: {"hog", "bystander", "scratch"} <= failures(lab, namespace).keys())
    _by_disk_pressure(lab, namespace, node)


def _by_disk_pressure(lab, namespace, node):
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


def _by_limits(lab, namespace, node):
    stays = {"tolerations": [tolerate(TAINT)], "restartPolicy": "Never"}
    # containerd can miss the kill if the container ends in the same instant.
    greedy = f"{BOX} sleep 2; {BOX} dd if=/dev/zero of=/dev/null bs=64M count=1; {BOX} sleep 3; exit 137"
    lab.apply(
        lab.pod(namespace, "limited", node, greedy, {"limits": {"memory": "32Mi"}}, **stays),
        lab.pod(namespace, "too-big", node, resources={"requests": {"cpu": "1000"}}, **stays),
    )


def _await_limits(lab, namespace):
    eventually(lambda: "too-big" in failures(lab, namespace))
    eventually(lambda: lab.get("pods", "limited", namespace)["status"]["phase"] == "Failed")


def _by_preemption(lab, namespace, node):
    """The node has one seat, which the scheduler takes from one pod for another."""

    def seats(number):
        patch = json.dumps({"status": {"capacity": {SEAT: number}, "allocatable": {SEAT: number}}})
        lab.kubectl("patch", "node", node, "--subresource=status", "--type=merge", "-p", patch)

    def seated(name, **spec):
        spec |= {"nodeSelector": {"kubernetes.io/hostname": node}, "tolerations": [tolerate(TAINT)]}
        return lab.pod(namespace, name, "", resources={"limits": {SEAT: "1"}}, **spec)

    seats("1")
    try:
        lab.start(seated("lowly", terminationGracePeriodSeconds=1))
        lab.start(seated("important", priorityClassName=namespace))
        lab.kubectl("-n", namespace, "delete", "pod", "important")
    finally:
        seats(None)


def _by_choice(lab, namespace, node):
    """A Job finishes, a Deployment is updated and a pod is deleted. None of that is involuntary."""
    spec = {"nodeName": node, "tolerations": [tolerate(TAINT)], "terminationGracePeriodSeconds": 1}
    template = {"spec": lab.pod(namespace, "", node, "true", restartPolicy="Never", **spec)["spec"]}
    metadata = {"name": "finished", "namespace": namespace}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": template}}
    lab.apply(job, workload(lab, namespace, "rolled", **spec))
    lab.start(lab.pod(namespace, "deleted", node, **spec))
    lab.kubectl("-n", namespace, "delete", "pod", "deleted")
    for command in ("status", "restart", "status"):
        lab.kubectl("-n", namespace, "rollout", command, "deployment/rolled")
    lab.kubectl("-n", namespace, "wait", "--for=condition=Complete", "job/finished")


def _by_api_and_taint(lab, namespace, node):
    drained = lab.pod(namespace, "drained", node, tolerations=[tolerate(TAINT)], terminationGracePeriodSeconds=1)
    drained["metadata"]["finalizers"] = [FINALIZER]
    lab.start(drained, lab.pod(namespace, "intolerant", node, terminationGracePeriodSeconds=1))
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "drained"}}
    path = f"/api/v1/namespaces/{namespace}/pods/drained/eviction"
    lab.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))
    with restored(lab, node):
        lab.kubectl("taint", "node", node, f"{TAINT}:NoExecute")
        eventually(lambda: lab.get("pods", "intolerant", namespace) is None)
    _await_limits(lab, namespace)
