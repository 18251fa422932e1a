"""A stand-in for what the API server and the kubelets answer about pods of known use."""

import os
from contextlib import contextmanager
from dataclasses import dataclass, field

from support.scripted_server import scripted_server
from support.sized_node import DISK, GI, MI, SizedNode


@dataclass
class Resident:
    """Amounts are mebibytes. Without `used`, the kubelet has no statistics of the pod."""

    name: str
    node: str = "a"
    used: int | None = 100
    request: int = 0
    limit: int = 0
    priority: int = 0
    disk: int = 0
    namespace: str = "shop"
    #: The name of its Deployment, whose template's hash is then the next part of the pod's name.
    deployment: str = ""
    metadata: dict = field(default_factory=dict)

    def pod(self):
        sizes = {"requests": self.request, "limits": self.limit}
        resources = {kind: {"memory": f"{size}Mi"} for kind, size in sizes.items() if size}
        metadata = {"name": self.name, "namespace": self.namespace, "uid": self.namespace + self.name, **self.metadata}
        metadata["creationTimestamp"] = "2026-01-01T00:00:00Z"
        if self.deployment:
            owner = self.name.rpartition("-")[0]
            metadata["labels"] = {"pod-template-hash": owner.rpartition("-")[2]}
            metadata["ownerReferences"] = [{"kind": "ReplicaSet", "name": owner, "controller": True}]
        spec = {
            "nodeName": self.node,
            "priority": self.priority,
            "containers": [{"name": "main", "resources": resources}],
        }
        return {"metadata": metadata, "spec": spec, "status": {"phase": "Running"}}

    def stats(self):
        containers = [{"name": "main", "rootfs": {"usedBytes": self.disk * MI, "inodesUsed": self.disk}}]
        reference = {"uid": self.namespace + self.name}
        return {"podRef": reference, "memory": {"workingSetBytes": self.used * MI}, "containers": containers}


class RankedCluster:
    """Each node has 8Gi, of which its daemons hold 400Mi, and evicts below 1Gi."""

    def __init__(self, residents, not_ready=(), silent=(), free_disk=DISK // 2, free_inodes=900):
        self.residents, self.not_ready, self.silent = residents, not_ready, silent
        self.disk = {"availableBytes": free_disk, "capacityBytes": DISK, "inodesFree": free_inodes, "inodes": 1000}
        self.by_node = {}
        for each in residents:
            self.by_node.setdefault(each.node, []).append(each)
        hard = {"memory.available": "1Gi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"}
        self.configz = {"kubeletconfig": SizedNode(config={"evictionHard": hard}).configz()}

    def node(self, name):
        node = SizedNode(name, labels={"pool": name}).node()
        node["status"]["conditions"] = [{"type": "Ready", "status": str(name not in self.not_ready)}]
        return node

    def summary(self, name):
        measured = [each for each in self.by_node[name] if each.used is not None]
        summary = SizedNode(name, 8 * GI, pods=(sum(each.used for each in measured) * MI,)).summary()
        summary["node"] |= {"fs": self.disk, "runtime": {"imageFs": self.disk}}
        return {**summary, "pods": [each.stats() for each in measured]}

    def __call__(self, request):
        _api, _version, kind, *rest = request.path.strip("/").split("/")
        if kind == "pods" and (node := request.query.get("fieldSelector", "").partition("spec.nodeName=")[2]):
            return {"items": [each.pod() for each in self.by_node[node]]}
        if kind == "pods":
            start = int(request.query.get("continue") or 0)
            end = start + int(request.query["limit"])
            more = {"continue": str(end)} if end < len(self.residents) else {}
            return {"metadata": more, "items": [each.pod() for each in self.residents[start:end]]}
        if kind == "events":
            return {"items": []}
        if kind == "namespaces":
            return {"metadata": {"name": "empty"}} if rest == ["empty"] else (404, {"kind": "Status", "code": 404})
        if len(rest) < 2:
            return self.node(rest[0]) if rest else {"items": [*map(self.node, self.by_node)]}
        if rest[0] in (*self.silent, *self.not_ready):
            return 503, {"kind": "Status", "code": 503, "message": "no route to host"}
        return self.configz if "configz" in rest else self.summary(rest[0])


@contextmanager
def serving(cluster, folder):
    """The environment in which a playbook has no inventory, and no other cluster than this."""
    with scripted_server(folder) as server:
        server.script = cluster
        own = {name: value for name, value in os.environ.items() if not name.startswith(("K8S_", "KUBECONFIG"))}
        own.pop("ANSIBLE_INVENTORY", None)
        yield {**own, "K8S_AUTH_HOST": server.url, "K8S_AUTH_SSL_CA_CERT": server.ca_cert, "K8S_AUTH_API_KEY": "t0ken"}
