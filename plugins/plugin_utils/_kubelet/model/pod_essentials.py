"""What the kubelet admits a pod by, and ranks it by under memory pressure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._k8s.model.pods import Pod

Fields = Mapping[str, Any]


def essentials(pod: Pod) -> dict[str, Any]:
    """Reduce a pod to that, so that those of a whole cluster can be held."""

    def only(fields: Fields, *names: str) -> dict[str, Any]:
        return {name: fields[name] for name in names if name in fields}

    metadata, spec, status = pod["metadata"], pod["spec"], pod.get("status") or {}
    marks = only(metadata.get("annotations") or {}, "kubernetes.io/config.mirror", "kubernetes.io/config.source")
    containers = {
        kind: [only(each, "name", "resources", "restartPolicy") for each in spec.get(kind) or ()]
        for kind in ("containers", "initContainers")
    }
    statuses = {
        kind: [only(each, "name", "allocatedResources") for each in status.get(kind) or ()]
        for kind in ("containerStatuses", "initContainerStatuses")
    }
    identity = only(metadata, "name", "namespace", "uid", "creationTimestamp", "deletionTimestamp")
    return {
        "metadata": {**identity, "annotations": marks},
        "spec": {**only(spec, "priority", "overhead", "resources"), **containers},
        "status": {**only(status, "phase", "qosClass", "allocatedResources"), **statuses},
    }
