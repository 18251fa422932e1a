"""Manifests and readings that the taint, drain and forecast scenarios share."""

import json
from contextlib import contextmanager

from support.lab import eventually


def tolerate(key, seconds=None):
    toleration = {"key": key, "operator": "Exists", "effect": "NoExecute"}
    return toleration if seconds is None else {**toleration, "tolerationSeconds": seconds}


def budget(namespace, app, name=None, **spec):
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name or app, "namespace": namespace},
        "spec": {"selector": {"matchLabels": {"app": app}}, **spec},
    }


def await_budget(lab, namespace, name, healthy):
    """Wait until the disruption controller has counted the budget's pods."""
    eventually(lambda: lab.get("poddisruptionbudgets", name, namespace)["status"].get("currentHealthy") == healthy)


def workload(lab, namespace, app, kind="Deployment", replicas=1, **spec):
    """A Deployment or DaemonSet of small pods, which the scheduler places."""
    template = {"metadata": {"labels": {"app": app}}, "spec": lab.pod(namespace, app, "", **spec)["spec"]}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": app, "namespace": namespace},
        "spec": {"selector": {"matchLabels": {"app": app}}, "template": template}
        | ({"replicas": replicas} if kind == "Deployment" else {}),
    }


def uids(lab, namespace):
    """The UID of each pod whose deletion has not begun, by name."""
    found = [pod["metadata"] for pod in lab.items("pods", namespace)]
    return {each["name"]: each["uid"] for each in found if "deletionTimestamp" not in each}


def await_ready(lab, namespace, number):
    """The namespace's ready pods, once there are that many."""

    def ready():
        found = [
            pod for pod in lab.items("pods", namespace) if pod["status"].get("containerStatuses", [{}])[0].get("ready")
        ]
        return found if len(found) == number else None

    return eventually(ready, what=f"{number} ready pods")


def taints_of(node):
    return [f"{each['key']}={each.get('value', '')}:{each['effect']}" for each in node["spec"].get("taints", [])]


def reset(lab, *names):
    """Remove the nodes' taints, cordon, ownership records and example.com label."""
    annotations = dict.fromkeys(["headroom.eviction/taints", "headroom.eviction/cordon", "headroom.eviction/policy"])
    metadata = {"annotations": annotations, "labels": {"example.com/accelerator": None}}
    patch = {"metadata": metadata, "spec": {"taints": None, "unschedulable": None}}
    lab.kubectl("patch", "node", *names, "--type=merge", "-p", json.dumps(patch))
    forget_runs(lab, *names)


def forget_runs(lab, *names):
    """Remove what runs have recorded on the nodes, their halts among it."""
    marks = dict.fromkeys(["headroom.eviction/run", "headroom.eviction/passed"])
    patch = {"metadata": {"annotations": marks, "labels": marks}}
    lab.kubectl("patch", "node", *names, "--type=merge", "-p", json.dumps(patch))


def cordoned(lab):
    return [node["metadata"]["name"] for node in lab.items("nodes") if node["spec"].get("unschedulable")]


@contextmanager
def identity(lab, namespace, rules):
    """The environment of an AWX bearer-token credential whose account holds only these rules."""
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": namespace}}
    lab.apply({**role, "rules": rules})
    lab.kubectl(
        "create", "clusterrolebinding", namespace, f"--clusterrole={namespace}", f"--serviceaccount={namespace}:default"
    )
    try:
        yield {
            "KUBECONFIG": None,
            "K8S_AUTH_KUBECONFIG": None,
            "K8S_AUTH_HOST": lab.kubectl("config", "view", "--minify", "-o", "jsonpath={.clusters[0].cluster.server}"),
            "K8S_AUTH_API_KEY": lab.kubectl("-n", namespace, "create", "token", "default").strip(),
            "K8S_AUTH_VERIFY_SSL": "False",
        }
    finally:
        lab.kubectl("delete", "clusterrole,clusterrolebinding", namespace)


@contextmanager
def labelled(lab, node, key, value):
    """Within the block, the node has the label."""
    lab.kubectl("label", "node", node, f"{key}={value}")
    try:
        yield
    finally:
        lab.kubectl("label", "node", node, f"{key}-")


def containers(lab, namespace):
    """The ID of each running pod's first container, by the pod's name."""
    running = [pod for pod in lab.items("pods", namespace) if pod["status"]["phase"] == "Running"]
    return {pod["metadata"]["name"]: pod["status"]["containerStatuses"][0].get("containerID") for pod in running}


def failures(lab, namespace):
    """The kubelet's reason for each pod that it has ended, by the pod's name."""
    found = lab.items("pods", namespace)
    return {pod["metadata"]["name"]: pod["status"]["reason"] for pod in found if "reason" in pod["status"]}
