"""Small Node and Pod objects for unit tests."""

READY = [{"type": "Ready", "status": "True"}]


def node(name, taints=(), labels=None, version="1", ready=True, memory="1Gi", **spec):
    return {
        "metadata": {"name": name, "resourceVersion": version, "labels": labels or {}},
        "spec": {"taints": list(taints), **spec},
        "status": {"conditions": READY if ready else [], "allocatable": {"memory": memory, "pods": "110"}},
    }


def container(restart=None, **requests):
    return {"resources": {"requests": requests}, **({"restartPolicy": restart} if restart else {})}


def pod(name, uid=None, owner="ReplicaSet", memory=None, metadata=None, status=None, **spec):
    owners = [{"apiVersion": "apps/v1", "kind": owner, "name": "owner", "controller": True}] if owner else []
    identity = {"name": name, "namespace": "ns", "uid": uid or name, "resourceVersion": "1"}
    return {
        "metadata": {**identity, "ownerReferences": owners, **(metadata or {})},
        "spec": {"nodeName": "n", "containers": [container(memory=memory) if memory else {}], **spec},
        "status": {"phase": "Running", "conditions": READY, **(status or {})},
    }
