"""Which pods a restarted kubelet would turn away, as far as a node can learn that without a controller.

It reads its own Node and pods as the kubelet does, with the kubelet's kubeconfig. The whole model is the controller's;
a test holds the two to the same answers.
"""

from __future__ import annotations

import http.client
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from . import kubelet_client
from .errors import EvictionError

Fields = Mapping[str, Any]

_ATTEMPTS = 3


def rejected(kubeconfig: str, name: str, offered: Mapping[str, str]) -> list[str]:
    """Each pod with its reason. `offered` holds the extended resources that the node had when all its pods fitted."""
    for attempt in range(_ATTEMPTS):
        time.sleep(attempt)
        try:
            node = kubelet_client.get(kubeconfig, f"/api/v1/nodes/{quote(name)}")
            pods = kubelet_client.get(kubeconfig, f"/api/v1/pods?fieldSelector=spec.nodeName%3D{quote(name)}")["items"]
            return [
                f"{pod['metadata']['namespace']}/{pod['metadata']['name']} ({reason})"
                for pod in pods
                if (reason := next(reasons(node, pod, offered), None))
            ]
        except (EvictionError, OSError, http.client.HTTPException, ValueError, LookupError, TypeError) as error:
            # Its own words could repeat a credential.
            cause = getattr(error, "strerror", None) or type(error).__name__
    raise EvictionError(
        "pods_unchecked",
        f"The node cannot read its pods with {kubeconfig} ({cause}), so a restart might kill some.",
    )


def reasons(node: Fields, pod: Fields, offered: Mapping[str, str]) -> Iterator[str]:
    """The kubelet's reasons to reject a pod that can arise while the pod runs."""
    spec, metadata = pod["spec"], pod["metadata"]
    if pod.get("status", {}).get("phase") in ("Succeeded", "Failed") or metadata.get("deletionTimestamp"):
        return
    if not _selects(spec, node["metadata"]):
        yield "NodeAffinity"
    is_static = "kubernetes.io/config.mirror" in metadata.get("annotations", {})
    taints = [taint for taint in node["spec"].get("taints", ()) if taint["effect"] == "NoExecute" and not is_static]
    if not all(any(_tolerates(each, taint) for each in spec.get("tolerations", ())) for taint in taints):
        yield "TaintToleration"
    containers = (*spec["containers"], *spec.get("initContainers", ()))
    for resource, then in offered.items():
        now = node["status"]["allocatable"].get(resource, then)  # The kubelet overlooks one that is not listed.
        grown = now == then or (now.isdigit() and then.isdigit() and int(now) > int(then))
        if not grown and any(resource in each.get("resources", {}).get("requests", {}) for each in containers):
            yield f"OutOf{resource}"


def _selects(spec: Fields, node: Fields) -> bool:
    labels = node.get("labels", {})
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")

    def holds(term: Fields) -> bool:
        results = [_meets(each, labels) for each in term.get("matchExpressions", ())]
        results += [_meets(each, {"metadata.name": node["name"]}) for each in term.get("matchFields", ())]
        return bool(results) and all(results)

    selected = spec.get("nodeSelector", {}).items() <= labels.items()
    return selected and (required is None or any(map(holds, required["nodeSelectorTerms"])))


def _meets(requirement: Fields, labels: Mapping[str, str]) -> bool:
    operator, values, held = requirement["operator"], requirement.get("values", ()), labels.get(requirement["key"])
    if operator in ("In", "NotIn"):
        return held in values if operator == "In" else held not in values
    if operator in ("Exists", "DoesNotExist"):
        return held is not None if operator == "Exists" else held is None
    if held is None or not (held.isdigit() and values[0].isdigit()):
        return False
    return int(held) > int(values[0]) if operator == "Gt" else int(held) < int(values[0])


def _tolerates(toleration: Fields, taint: Fields) -> bool:
    same = all(toleration.get(name, "") in ("", taint[name]) for name in ("key", "effect"))
    operator, own, other = toleration.get("operator"), toleration.get("value", ""), taint.get("value", "")
    if operator in ("Gt", "Lt"):
        are_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]*", each) for each in (own, other))
        return same and are_numbers and (int(other) > int(own) if operator == "Gt" else int(other) < int(own))
    return same and (operator == "Exists" or own == other)
