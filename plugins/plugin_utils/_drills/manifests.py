"""Probe pods as manifests. They get no credentials, and all but a root hog meet the restricted Pod Security level."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._k8s.api import Object
from .._values.quantity import MEBIBYTE
from . import hogs, marks
from .hogs import Hog

TARGET = "headroom.eviction/target"
CONTROL_MEMORY = 32 * MEBIBYTE
_HOG_OVERHEAD = 96 * MEBIBYTE
_NOBODY = 65534
#: Millicores. The runtime starts a container within its limit, which takes minutes on a slow node with the least.
_LEAST_CPU, _MOST_CPU = 50, 400


@dataclass(frozen=True)
class Probe:
    """One pod of a drill. Without a ``hog`` it idles, in the Guaranteed class.

    ``priority`` 0 is below any workload's and 1 is just above that; None leaves the cluster's default.
    Probes ignore SIGTERM, so a deleted one stays readable, with the reason, for ``grace`` seconds.
    """

    role: str
    hog: Hog | None = None
    priority: int | None = None
    grace: int = 4
    labels: Mapping[str, str] = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    #: Whether it tolerates the drill's taint: for ever, not at all, or (a number) for so many seconds.
    tolerates: bool | int = True
    #: Shell commands to run before idling; $B is busybox.
    first: str = ""
    #: The sizeLimit of an emptyDir at /scratch.
    scratch: int | None = None
    #: One container for each of these ephemeral-storage limits; ``first`` runs in the first.
    storage_limits: Sequence[int] = ()
    #: Further fields of the pod's spec.
    spec: Mapping[str, object] = field(default_factory=dict)


def idle_cpu(probes: Sequence[Probe], unrequested: int) -> int:
    """Return the millicores for each idle container. Together they leave half of what no pod has requested."""
    containers = sum(len(probe.storage_limits) or 1 for probe in probes if not probe.hog)
    return max(_LEAST_CPU, min(_MOST_CPU, unrequested // 2 // max(1, containers)))


def pod(probe: Probe, name: str, node: Object, image: str, lifetime: int, cpu: int) -> Object:
    """Return the manifest. It names its node, so neither a cordon nor NoSchedule keeps it away."""
    user = 0 if probe.hog and probe.hog.root else _NOBODY
    volumes: list[Object] = []
    mounts: list[Object] = []
    annotations, scratch = dict(probe.annotations), probe.scratch
    if probe.hog:
        annotations[TARGET] = "0"
        folder, file = posixpath.split(hogs.TARGET_FILE)
        item = {"path": file, "fieldRef": {"fieldPath": f"metadata.annotations['{TARGET}']"}}
        volumes.append({"name": "target", "downwardAPI": {"items": [item]}})
        mounts.append({"name": "target", "mountPath": folder})
        if probe.hog.resource in ("disk", "inodes"):
            scratch = _HOG_OVERHEAD + probe.hog.cap * (1 if probe.hog.resource == "disk" else 64)
    if scratch:
        volumes.append({"name": "scratch", "emptyDir": {"sizeLimit": str(scratch)}})
        mounts.append({"name": "scratch", "mountPath": hogs.SCRATCH})
    containers = [
        {
            "name": f"probe-{index}",
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            # Kubernetes expands $(NAME) in a command, and reads $$ as one dollar sign.
            "command": [hogs.BUSYBOX, "sh", "-c", script.replace("$", "$$")],
            "resources": resources,
            "volumeMounts": mounts,
            # A surge's log is all progress, and would drown the reason for its end.
            "terminationMessagePolicy": "File" if probe.hog and probe.hog.rate else "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "capabilities": {"drop": ["ALL"]},
                "readOnlyRootFilesystem": not probe.hog or probe.hog.directory == hogs.SCRATCH,
            },
        }
        for index, (script, resources) in enumerate(_programs(probe, lifetime, cpu))
    ]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {**probe.labels, marks.ROLE: probe.role}, "annotations": annotations},
        "spec": {
            "nodeName": node["metadata"]["name"],
            "restartPolicy": "Never",
            "activeDeadlineSeconds": lifetime,
            "terminationGracePeriodSeconds": probe.grace,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "securityContext": {
                "runAsNonRoot": bool(user),
                "runAsUser": user,
                "runAsGroup": _NOBODY,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "tolerations": _tolerations(probe, node),
            "containers": containers,
            "volumes": volumes,
            **probe.spec,
        },
    }


def _programs(probe: Probe, lifetime: int, cpu: int) -> list[tuple[str, Object]]:
    """Return the script and the resources of each container."""
    if hog := probe.hog:
        limit = _HOG_OVERHEAD + (hog.cap if hog.resource == "memory" else 0)
        # Requesting nothing puts a hog over its request from the first byte, which the kubelet ranks by.
        most = {"cpu": "2" if hog.rate else "500m", "memory": str(limit)}
        resources = {"requests": {"cpu": "10m", "memory": "0"}, "limits": most}
        return [(hog.script(lifetime), resources)] * hog.containers
    small = {"cpu": f"{cpu}m", "memory": str(CONTROL_MEMORY)}
    limits = [{**small, "ephemeral-storage": str(limit)} for limit in probe.storage_limits] or [small]
    return [
        (hogs.idle(lifetime, "" if index else probe.first), {"requests": limit, "limits": limit})
        for index, limit in enumerate(limits)
    ]


def _tolerations(probe: Probe, node: Object) -> list[Object]:
    """Tolerate what the node already has, so that only the drill decides who goes."""
    keys = [taint["key"] for taint in node["spec"].get("taints") or () if taint["effect"] == "NoExecute"]
    found: list[Object] = [{"key": key, "operator": "Exists"} for key in keys if key != marks.DRILL]
    if probe.tolerates is True:
        found.append({"key": marks.DRILL, "operator": "Exists"})
    elif probe.tolerates:
        limited = {"effect": "NoExecute", "tolerationSeconds": probe.tolerates}
        found.append({"key": marks.DRILL, "operator": "Exists", **limited})
    return found
