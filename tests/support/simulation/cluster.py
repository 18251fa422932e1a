"""A stand-in for the API server of a cluster with one node: its Node, pods, Leases, and the proxy to its kubelet.

Its only events are the kubelet's about ConfigMaps that are gone, and it has no history to watch.
"""

import itertools
import re
import shutil
import time
from urllib.parse import urlsplit

from support.simulation.kubelet import CAPACITY

MACHINE_ID = "07cc318ef28b4ff9a1b65125305bfe3b"
PODS = "/var/lib/kubelet/pods"
MEMORY_IN_USE, PIDS = 2**30, 4194304


def _status(code, reason, message):
    return code, {"kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message}


def _missing(kind, name):
    code, body = _status(404, "NotFound", f'{kind} "{name}" not found')
    return code, {**body, "details": {"name": name, "kind": kind}}


def _amounts(amounts, pods):
    return {
        **{name: str(amount) for name, amount in amounts.items()},
        "cpu": f"{amounts['cpu'] * 1000}m",
        "pods": str(pods),
    }


class Cluster:
    def __init__(self, machine):
        self.machine, self._serial = machine, itertools.count(1)
        self.pods, self.leases, self.drivers = {}, {}, {}
        self.config_maps, self.events = set(), []
        labels = {"kubernetes.io/hostname": machine.name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
        self.node = {"apiVersion": "v1", "kind": "Node", "metadata": self._metadata(machine.name), "spec": {}}
        self.node["metadata"]["labels"] = labels

    def _now(self):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.machine.clock.time()))

    def _metadata(self, name):
        serial = next(self._serial)
        return {"name": name, "uid": f"uid-{serial}", "resourceVersion": str(serial), "creationTimestamp": self._now()}

    def report(self, version, allocatable, max_pods):
        states = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
        self.node["status"] = {
            "capacity": _amounts(CAPACITY, max_pods),
            "allocatable": _amounts(allocatable, max_pods),
            "conditions": [{"type": x, "status": y, "lastHeartbeatTime": self._now()} for x, y in states.items()],
            "nodeInfo": {
                "kubeletVersion": version,
                "machineID": MACHINE_ID,
                "operatingSystem": "linux",
                "containerRuntimeVersion": "containerd://1.6.20",
            },
        }

    def create_pod(self, name, resources=None, **spec):
        containers = [{"name": "main", "image": "busybox", "resources": resources or {}}]
        containers[0]["volumeMounts"] = [{"name": each["name"]} for each in spec.get("volumes", ())]
        pod = {
            "metadata": {**self._metadata(name), "namespace": "default"},
            "spec": {"nodeName": self.machine.name, "restartPolicy": "Always", "containers": containers, **spec},
            "status": {"phase": "Pending"},
        }
        others, self.pods[name] = self.running_pods(), pod
        self.machine.kubelet.admit(pod, others)
        return pod

    def running_pods(self):
        return [pod for pod in self.pods.values() if pod["status"]["phase"] == "Running"]

    def start_containers(self, pod, driver):
        earlier = pod["status"].get("containerStatuses")
        container = {
            "name": "main",
            "containerID": f"containerd://{next(self._serial)}",
            "ready": True,
            "started": True,
            "restartCount": earlier[0]["restartCount"] + 1 if earlier else 0,
            "state": {"running": {"startedAt": self._now()}},
        }
        ready = [{"type": "Ready", "status": "True"}]
        pod["status"] = {"phase": "Running", "conditions": ready, "containerStatuses": [container]}
        pod["status"]["startTime"] = pod["metadata"]["creationTimestamp"]
        self.drivers[pod["metadata"]["uid"]] = driver
        self.machine.disk.make_folder(f"{PODS}/{pod['metadata']['uid']}")

    def delete_pod(self, name):
        self._remove_folder(self.pods.pop(name))

    def _remove_folder(self, pod):
        shutil.rmtree(f"{self.machine.disk.root}{PODS}/{pod['metadata']['uid']}", ignore_errors=True)

    def report_failed_mount(self, pod, volume):
        cause = f'configmap "{volume["configMap"]["name"]}" not found'
        message = f'MountVolume.SetUp failed for volume "{volume["name"]}" : {cause}'
        about = {"involvedObject": {"uid": pod["metadata"]["uid"]}, "metadata": self._metadata("event")}
        self.events.append({**about, "reason": "FailedMount", "message": message, "lastTimestamp": self._now()})

    def reject(self, pod, reason):
        pod["status"] = {"phase": "Failed", "reason": reason, "message": f"Pod was rejected: {reason}"}

    def answer(self, method, url, body):
        """The status and the body, which is JSON unless it is text."""
        path = urlsplit(url).path
        if found := re.fullmatch(r"/apis/coordination.k8s.io/v1/namespaces/[^/]+/leases/?(.*)", path):
            return self._lease(method, found[1] or body["metadata"]["name"], body)
        assert method == "GET", f"the stand-in for the API server lacks {method} {path}"
        if found := re.fullmatch(r"/api/v1/nodes/([^/]+)(?:/proxy/(.*))?", path):
            if found[1] != self.machine.name:
                return _missing("nodes", found[1])
            return self._proxy(found[2]) if found[2] else (200, self.node)
        if found := re.fullmatch(r"/api/v1/namespaces/default/pods/([^/]+)", path):
            return (200, self.pods[found[1]]) if found[1] in self.pods else _missing("pods", found[1])
        if found := re.fullmatch(r"/api/v1/namespaces/default/configmaps/([^/]+)", path):
            return (200, {"kind": "Table"}) if found[1] in self.config_maps else _missing("configmaps", found[1])
        if "watch=true" in url:
            return _status(410, "Expired", "too old resource version")
        events = self.events if "FailedMount" in url else []
        lists = {"/api/v1/pods": list(self.pods.values()), "/api/v1/namespaces/default/events": events}
        assert path in lists, f"the stand-in for the API server lacks {path}"
        return 200, {"metadata": {"resourceVersion": "1"}, "items": lists[path]}

    def _lease(self, method, name, body):
        stored = self.leases.get(name)
        if method == "POST" and stored:
            return _status(409, "AlreadyExists", f'leases "{name}" already exists')
        if method != "POST" and not stored:
            return _missing("leases", name)
        if method == "DELETE":
            return 200, self.leases.pop(name)
        if method != "GET":
            self.leases[name] = {**body, "metadata": {**body["metadata"], **self._metadata(name)}}
        return 200, self.leases[name]

    def _proxy(self, path):
        kubelet = self.machine.kubelet
        if not (kubelet and kubelet.serving and kubelet.config["enableServer"]):
            return _status(503, "ServiceUnavailable", "error trying to reach service: connect: connection refused")
        if path == "configz":
            if not kubelet.config["enableDebuggingHandlers"]:
                return _status(404, "NotFound", "the server could not find the requested resource")
            return 200, {"kubeletconfig": kubelet.config}
        if path == "metrics":
            series = (
                'kubelet_active_pods{static=""}',
                'kubelet_pod_worker_duration_seconds_count{operation_type="create"}',
            )
            lines = [f"{each} {len(self.running_pods())}\n" for each in series if kubelet.ready]
            pending = f'volume_manager_total_volumes{{state="desired_state_of_world"}} {kubelet.unmounted}\n'
            return 200, "".join([*lines, pending])
        assert path == "stats/summary", f"the stand-in for the kubelet lacks /{path}"
        return 200, self._summary()

    def _summary(self):
        def memory(used):
            return {"availableBytes": CAPACITY["memory"] - used, "workingSetBytes": used}

        size, pods = CAPACITY["ephemeral-storage"], self.running_pods()
        disk = {"availableBytes": size // 2, "capacityBytes": size, "inodesFree": 2**23, "inodes": 2**24}
        node = {
            "nodeName": self.machine.name,
            "systemContainers": [{"name": "pods", "memory": memory(2**20 * len(pods))}],
            "memory": memory(MEMORY_IN_USE),
            "fs": disk,
            "runtime": {"imageFs": disk, "containerFs": disk},
            "rlimit": {"maxpid": PIDS, "curproc": 500},
        }
        use = {"memory": {"workingSetBytes": 2**20}, "process_stats": {"process_count": 1}}
        refer = ("name", "namespace", "uid")
        return {"node": node, "pods": [{"podRef": {x: pod["metadata"][x] for x in refer}, **use} for pod in pods]}
