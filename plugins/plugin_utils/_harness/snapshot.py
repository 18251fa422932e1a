"""A worker's kubelet files and Node object, saved before a test and put back after it."""

from __future__ import annotations

import uuid
from typing import Any

from .._k8s import nodes, paths
from .._k8s.api import Object
from .._k8s.model.nodes import condition
from .lab import Lab, eventually

CONFIG = "/var/lib/kubelet/config.yaml"
#: All that a change of a kubelet can touch, on any distribution.
WATCHED = (
    "/etc/default /etc/headroom-eviction /etc/kubernetes /etc/rancher /etc/sysconfig /etc/systemd/system "
    f"/var/lib/headroom-eviction /var/snap {CONFIG} /var/lib/kubelet/.*.headroom-*"
)
#: The control plane keeps these taints in step with the node's state.
_AUTOMATIC = "node.kubernetes.io/"


def files(lab: Lab, node: str) -> list[str]:
    """Return the mode, owner and digest of each watched file."""
    script = f"find {WATCHED} \\( -type f -exec sha256sum {{}} + -o -true \\) ! -type d -printf '%p %m %u:%g\\n'"
    return sorted(lab.shell(node, script, check=False).splitlines())


def await_heartbeat(lab: Lab, node: str) -> None:
    """Wait for a Ready condition that the present kubelet process has reported."""

    def is_ready() -> bool:
        started = lab.shell(node, 'date -u +%FT%TZ -d "$(ps -o lstart= -C kubelet | head -1)"')
        ready = condition(nodes.get_node(lab.api, node), "Ready")
        return bool(ready["status"] == "True" and ready["lastHeartbeatTime"] >= started.strip())

    eventually(is_ready, what=f"{node} is Ready")


def await_relief(lab: Lab, node: str) -> None:
    """Wait until no pressure taint keeps pods away."""

    def is_relieved() -> bool:
        taints = nodes.get_node(lab.api, node)["spec"].get("taints") or ()
        return not any(taint["key"].endswith("-pressure") for taint in taints)

    eventually(is_relieved, what=f"{node} has no pressure taint")


def save(lab: Lab, node: str) -> dict[str, Any]:
    """Return what `restore` needs, as plain data."""
    archive, found = f"/root/before-{uuid.uuid4().hex[:8]}.tar", nodes.get_node(lab.api, node)
    lab.shell(node, f"tar -cf {archive} --ignore-failed-read {WATCHED} 2>/dev/null")
    return {"node": node, "archive": archive, "state": _state(lab, node), "object": _settings(found)}


def restore(lab: Lab, saved: dict[str, Any]) -> None:
    """Restart the kubelet only if its files or its process have changed. This may be cut short and repeated."""
    node, archive, before = saved["node"], saved["archive"], saved["object"]

    def put_back(found: Object) -> None:
        if _settings(found) != before:
            automatic = [each for each in found["spec"].get("taints") or () if each["key"].startswith(_AUTOMATIC)]
            found["metadata"].update(labels=before["labels"], annotations=before["annotations"])
            found["spec"].update(taints=before["taints"] + automatic, unschedulable=before["unschedulable"])

    if _state(lab, node) != saved["state"]:
        lab.shell(
            node,
            f"[ -f {archive} ] || exit 0; systemctl stop 'headroom-eviction-undo-*'; rm -rf {WATCHED}; "
            f"tar -xf {archive} -C /; systemctl daemon-reload; systemctl reset-failed; systemctl restart kubelet",
        )
        eventually(lambda: lab.configz(node), what=f"the kubelet of {node} answers")
        await_heartbeat(lab, node)
        await_relief(lab, node)
    lab.api.update(paths.nodes(node), put_back)
    lab.shell(node, f"rm -f {archive}")


def _state(lab: Lab, node: str) -> list[str]:
    return [lab.shell(node, "systemctl show --value -p MainPID kubelet"), *files(lab, node)]


def _settings(node: Object) -> Object:
    return {
        "labels": node["metadata"].get("labels") or {},
        "annotations": node["metadata"].get("annotations") or {},
        "taints": [each for each in node["spec"].get("taints") or () if not each["key"].startswith(_AUTOMATIC)],
        "unschedulable": bool(node["spec"].get("unschedulable")),
    }
