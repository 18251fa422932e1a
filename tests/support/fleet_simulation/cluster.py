"""A stand-in for a cluster: its API server, scheduler, controllers and kubelets, as far as a run meets them.

Pods stop at once and take `start_seconds` to be Ready. A Node stays Ready for 40 s after its kubelet has died.
"""

import itertools
import json
import re
import time
from types import SimpleNamespace

GIB = 2**30
GRACE_SECONDS = 40
ZONE = "topology.kubernetes.io/zone"
CORDON_FIELDS = {"manager": "headroom-eviction-cordon", "fieldsV1": {"f:spec": {"f:unschedulable": {}}}}
DAEMON_SET = "/apis/apps/v1/namespaces/koordinator-system/daemonsets/koordlet"
CONFIG_MAP = "/api/v1/namespaces/koordinator-system/configmaps/slo-controller-config"
NOT_FOUND = 404, {"kind": "Status", "reason": "NotFound", "details": {"name": "x"}}


def merge(target, patch):
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


def selects(selector, labels):
    terms = (term.partition("=") for term in (selector or "").split(",") if term)
    return all(labels.get(key) == value if equals else key in labels for key, equals, value in terms)


def is_ready(item):
    return any(each["type"] == "Ready" and each["status"] == "True" for each in item["status"].get("conditions", ()))


class Cluster:
    def __init__(self, start_seconds=0, lease_seconds=0.1):
        self.start_seconds, self.lease_seconds = start_seconds, lease_seconds
        self.nodes, self.pods, self.workloads, self.machines = {}, {}, {}, {}
        #: Further objects and lists by their path, the methods and paths that are forbidden, and each pod's removal.
        self.objects, self.forbidden, self.removed = {}, [], []
        self.events = []
        self._numbers, self._bound_at = itertools.count(1), {}

    def add_node(self, name, memory=24, zone=None, **labels):
        labels = {"kubernetes.io/hostname": name, **({ZONE: zone} if zone else {}), **labels}
        self.nodes[name] = {"metadata": {"name": name, "resourceVersion": "1", "labels": labels}, "spec": {}}
        self.machines[name] = SimpleNamespace(capacity=memory * GIB, reserved=0, died=None, pressure_from=None)
        self.settle()

    def add_workload(self, name, replicas, memory=1, on=(), budget=None, becomes_ready=True, **spec):
        """`on` names the nodes of its first pods, and `budget` is a maxUnavailable."""
        spec = {"containers": [{"name": "main", "resources": {"requests": {"memory": f"{memory}Gi"}}}], **spec}
        self.workloads[name] = SimpleNamespace(replicas=replicas, spec=spec, budget=budget, becomes_ready=True)
        for node in on:
            self._bind(self._create(name), node)
        self.settle()
        for pod in self.of(name):
            self._bound_at[pod["metadata"]["name"]] -= 3600
        self.settle()
        self.workloads[name].becomes_ready = becomes_ready

    def add_koordlet(self):
        """Its two objects, as installed. No pod comes of them."""
        pod = {"spec": {"containers": [{"name": "koordlet", "image": "koordlet:v1.8.0", "args": ["-v=4"]}]}}
        spec = {
            "selector": {"matchLabels": {"app": "koordlet"}},
            "template": pod,
            "updateStrategy": {"type": "OnDelete"},
        }
        self.objects[DAEMON_SET] = {
            "metadata": {"name": "koordlet", "namespace": "koordinator-system", "resourceVersion": "1"},
            "spec": spec,
        }
        self.objects[CONFIG_MAP] = {"metadata": {"name": "config", "resourceVersion": "1"}}

    def of(self, workload):
        return [pod for pod in self.pods.values() if pod["metadata"]["labels"]["app"] == workload]

    def on(self, node):
        return [pod for pod in self.pods.values() if pod["spec"].get("nodeName") == node]

    def homeless(self):
        return self.on(None)

    def cordoned(self):
        return [name for name, node in self.nodes.items() if node["spec"].get("unschedulable")]

    def taints(self):
        specs = {name: node["spec"].get("taints") for name, node in self.nodes.items()}
        return {name: [taint["key"] for taint in taints] for name, taints in specs.items() if taints}

    def records(self):
        texts = {name: node["metadata"].get("annotations", {}) for name, node in self.nodes.items()}
        key = "headroom.eviction/run"
        return {name: json.loads(each[key])["run"] for name, each in texts.items() if key in each}

    def requested(self, node):
        return sum(map(_memory, self.on(node)))

    def remove(self, pod):
        self.removed.append((pod["metadata"]["name"], pod["spec"].get("nodeName")))
        del self.pods[pod["metadata"]["name"]]

    def settle(self):
        """Let the kubelets report, and the controllers and the scheduler do their work."""
        now = time.time()
        for name, machine in self.machines.items():
            ready = machine.died is None or now - machine.died < GRACE_SECONDS
            pressure = machine.pressure_from is not None and now >= machine.pressure_from
            conditions = [{"type": "Ready", "status": "True" if ready else "Unknown"}]
            conditions.append({"type": "MemoryPressure", "status": str(pressure)})
            room = {"memory": str(machine.capacity - machine.reserved), "pods": "110"}
            self.nodes[name]["status"] = {"conditions": conditions, "allocatable": room}
        for pod in list(self.pods.values()):
            if "nodeName" in pod["spec"] and not _tolerates(pod, self.nodes[pod["spec"]["nodeName"]], ["NoExecute"]):
                self.remove(pod)
        for name, workload in self.workloads.items():
            for _missing in range(workload.replicas - len(self.of(name))):
                self._create(name)
        for pod in self.homeless():
            if suitable := [name for name in self.nodes if self._suits(name, pod)]:
                self._bind(pod, min(suitable, key=self.requested))
        for name, pod in self.pods.items():
            if node := pod["spec"].get("nodeName"):
                has_started = now - self._bound_at[name] >= self.start_seconds and self.machines[node].died is None
                is_able = has_started and self.workloads[pod["metadata"]["labels"]["app"]].becomes_ready
                ready = is_ready(self.nodes[node]) and (is_ready(pod) or is_able)
                pod["status"] |= {"phase": "Running", "conditions": [{"type": "Ready", "status": str(ready)}]}

    def handle(self, method, path, query, body):
        """The status and the body of the answer."""
        if any(re.search(pattern, f"{method} {path}") for pattern in self.forbidden):
            return 403, {"kind": "Status", "reason": "Forbidden", "message": f"cannot {method} {path}"}
        if path in self.objects:
            self.objects[path] = body if method == "PUT" else self.objects[path]
            return 200, self.objects[path]
        if found := re.fullmatch(r"/api/v1/nodes/([^/]+)(/proxy/.*)?", path):
            return self._node(method, found[1], found[2], query, body)
        if found := re.fullmatch(r".*/pods/([^/]+)/eviction", path):
            return self._evict(found[1], "dryRun" in query)
        if found := re.fullmatch(r".*/kube-node-lease/leases/(.+)", path):
            beat = self.machines[found[1]].died or time.time()
            return 200, {"metadata": {"name": found[1]}, "spec": {"renewTime": str(beat // self.lease_seconds)}}
        if method == "POST" and path.endswith("/events"):
            self.events.append(body)
            return 201, body
        lists = {"nodes": self.nodes.values, "pods": self.pods.values, "poddisruptionbudgets": self._budgets}
        kind = path.rpartition("/")[2]
        if kind not in (*lists, "events", "persistentvolumes"):
            return NOT_FOUND
        items = [
            each for each in lists.get(kind, list)() if selects(query.get("labelSelector"), each["metadata"]["labels"])
        ]
        if node := (query.get("fieldSelector") or "").partition("spec.nodeName=")[2]:
            items = [each for each in items if each["spec"].get("nodeName") == node]
        return 200, {"metadata": {"resourceVersion": "1"}, "items": items}

    def _node(self, method, name, proxy, query, body):
        if name not in self.nodes:
            return NOT_FOUND
        node, metadata = self.nodes[name], self.nodes[name]["metadata"]
        if proxy:
            is_up = self.machines[name].died is None and "stats" in proxy
            return (200, {"node": {"nodeName": name}}) if is_up else (400, {"kind": "Status", "message": "no answer"})
        if method != "GET":
            if (
                body.get("metadata", {}).get("resourceVersion", metadata["resourceVersion"])
                != metadata["resourceVersion"]
            ):
                return 409, {"kind": "Status", "reason": "Conflict"}
            if method == "PUT":
                node |= {"metadata": body["metadata"], "spec": body["spec"]}
            else:
                merge(node, body)
            if method == "PATCH" and "unschedulable" in body.get("spec", {}):
                is_owned = query.get("fieldManager") == CORDON_FIELDS["manager"] and body["spec"]["unschedulable"]
                metadata["managedFields"] = [CORDON_FIELDS] if is_owned else []
            node["metadata"]["resourceVersion"] = str(next(self._numbers) + 1)
            self.settle()
        return 200, node

    def _evict(self, name, dry_run):
        if name not in self.pods:
            return NOT_FOUND
        pod = self.pods[name]
        app = pod["metadata"]["labels"]["app"]
        if is_ready(pod) and self.workloads[app].budget is not None and self._allowed(app) < 1:
            cause = {"reason": "DisruptionBudget", "message": f"The disruption budget {app} needs more healthy pods"}
            return 429, {"kind": "Status", "message": "Cannot evict pod", "details": {"causes": [cause]}}
        if not dry_run:
            self.remove(pod)
            self.settle()
        return 201, {"kind": "Status", "status": "Success"}

    def _allowed(self, app):
        workload = self.workloads[app]
        return max(0, sum(map(is_ready, self.of(app))) - (workload.replicas - workload.budget))

    def _budgets(self):
        return [
            {
                "metadata": {"name": app, "namespace": "shop", "labels": {}},
                "spec": {"selector": {"matchLabels": {"app": app}}, "maxUnavailable": workload.budget},
                "status": {"disruptionsAllowed": self._allowed(app)},
            }
            for app, workload in self.workloads.items()
            if workload.budget is not None
        ]

    def _create(self, app):
        name = f"{app}-{next(self._numbers)}"
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "controller": True}
        metadata = {"name": name, "namespace": "shop", "uid": name, "labels": {"app": app}, "ownerReferences": [owner]}
        status = {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False"}]}
        self.pods[name] = {"metadata": metadata, "spec": dict(self.workloads[app].spec), "status": status}
        return self.pods[name]

    def _bind(self, pod, node):
        pod["spec"]["nodeName"], self._bound_at[pod["metadata"]["name"]] = node, time.time()

    def _suits(self, name, pod):
        node, machine = self.nodes[name], self.machines[name]
        is_open = is_ready(node) and not node["spec"].get("unschedulable")
        matches = pod["spec"].get("nodeSelector", {}).items() <= node["metadata"]["labels"].items()
        fits = self.requested(name) + _memory(pod) <= machine.capacity - machine.reserved
        # A rule between pods, which the estimate of a run leaves out.
        is_apart = "affinity" not in pod["spec"] or not any(
            each in self.on(name) for each in self.of(pod["metadata"]["labels"]["app"])
        )
        return is_open and matches and fits and is_apart and _tolerates(pod, node, ["NoSchedule", "NoExecute"])


def _memory(pod):
    return int(pod["spec"]["containers"][0]["resources"]["requests"]["memory"].removesuffix("Gi")) * GIB


def _tolerates(pod, node, effects):
    tolerated = {each["key"] for each in pod["spec"].get("tolerations", ())}
    return all(each["key"] in tolerated for each in node["spec"].get("taints", ()) if each["effect"] in effects)
