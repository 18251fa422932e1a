"""Pods, events and logs of terminations, in the words of Kubernetes 1.34. Scenario history has the real ones."""

import time
from types import SimpleNamespace

from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model import nodes
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.events import Events
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.history import Sources, history_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.names import read_names
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.pods import Pods
from ansible_collections.headroom.eviction.plugins.plugin_utils._history.model.records import Scope

NOW, MIB, GIB = 1_900_000_000, 2**20, 2**30
EMPTY_DIR = 'Usage of EmptyDir volume "cache" exceeds the limit "1Gi". '


def at(ago):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(NOW - ago))


def low(usage=None, request="10Mi", resource="memory", threshold="400Mi", available="330Mi"):
    message = f"The node was low on resource: {resource}. Threshold quantity: {threshold}, available: {available}. "
    using = f"Container main was using {usage}, request is {request}, has larger consumption of {resource}. "
    return message + (using if usage else "")


def node(name="a", capacity="8Gi", allocatable="7Gi", ready="True", **spec):
    sizes = {"capacity": {"memory": capacity}, "allocatable": {"memory": allocatable, "ephemeral-storage": "50Gi"}}
    conditions = [{"type": "Ready", "status": ready, "lastTransitionTime": at(400)}]
    return {"kind": "Node", "metadata": {"name": name}, "spec": spec, "status": {**sizes, "conditions": conditions}}


def pod(name, node="a", limit=None, created=90000, request="10Mi", spec=None, **status):
    resources = {"requests": {"memory": request}, "limits": {"memory": limit} if limit else None}
    return {
        "metadata": {"name": name, "namespace": "shop", "uid": f"uid-{name}", "creationTimestamp": at(created)},
        "spec": {"nodeName": node, "containers": [{"name": "main", "resources": resources}], **(spec or {})},
        "status": {"phase": "Running", "qosClass": "Burstable", **status},
    }


def marked(reason, ago=100, message=""):
    return [
        {
            "type": "DisruptionTarget",
            "status": "True",
            "reason": reason,
            "message": message,
            "lastTransitionTime": at(ago),
        }
    ]


def failed(name, message, reason="Evicted", ago=100, **more):
    return pod(name, phase="Failed", reason=reason, message=message, startTime=at(ago), **more)


def replica(name, **more):
    """A pod of a Deployment, named like ``web-6d4cf56db6-bbbbb``."""
    found, replica_set = pod(name, **more), name[:-6]
    owner = {"kind": "ReplicaSet", "name": replica_set, "controller": True}
    labels = {"pod-template-hash": replica_set.rpartition("-")[2]}
    found["metadata"] |= {"generateName": name[:-5], "ownerReferences": [owner], "labels": labels}
    return found


def deleting(name, ago=100, **status):
    found = pod(name, **status)
    found["metadata"] |= {"deletionTimestamp": at(ago - 30), "deletionGracePeriodSeconds": 30}
    return found


def stopped(ago=100, reason="OOMKilled", state="lastState", code=137):
    stop = {
        "reason": reason,
        "exitCode": code,
        "startedAt": at(ago + 50),
        "finishedAt": at(ago),
        "containerID": "containerd://run-1",
    }
    return [{"name": "main", "containerID": "containerd://run-2", state: {"terminated": stop}}]


def event(name, reason, message="", ago=100, node="a", kind="Pod", uid=True, by=None, **more):
    """An event from the kubelet of `node`, unless it is `by` another component."""
    about = {"kind": kind, "name": name, "namespace": "shop", "uid": f"uid-{name}" if uid is True else uid}
    about |= {"fieldPath": "spec.containers{main}"} if reason in ("Killing", "Unhealthy", "BackOff") else {}
    return {
        "metadata": {"name": f"{name}.{ago}", "creationTimestamp": at(ago)},
        "involvedObject": about,
        "reason": reason,
        "message": message,
        "firstTimestamp": at(ago),
        "source": {"component": by} if by else {"component": "kubelet", "host": node},
        **more,
    }


def killing(name, ago=100, message="Stopping container main", **more):
    return event(name, "Killing", message, ago, **more)


def of_node(reason, message="", ago=100, name="a", **more):
    return event(name, reason, message, ago, node=name, kind="Node", **more)


def of_owner(owner, reason, message, ago=100, **more):
    kind, _, name = owner.partition("/")
    return event(name, reason, message, ago, kind=kind, by=f"{kind.lower()}-controller", **more)


def tainted(name, ago=100, verb="Marking for deletion", **more):
    message = f"{verb} Pod shop/{name}"
    return event(name, "TaintManagerEviction", message, ago, uid=None, by="taint-eviction-controller", **more)


def logged(name, ago=100, action="pressure", **more):
    found = {"time": NOW - ago, "action": action, "pod": f"shop/{name}", "uid": None, "reason": None, "line": "evicted"}
    return {**found, "container": None, "resource": "memory" if action == "pressure" else None, **more}


def kill(name, scope, ago=100, **more):
    place = {"uid": name and f"uid-{name}", "pod": name and f"shop/{name}", "outside_pods": not name}
    figures = {"usage": 500 * MIB, "limit": 512 * MIB, "largest": "java", "was_largest": True, "best_effort": False}
    found = {"time": NOW - ago, "scope": scope, "process": "java", "container_id": "run-1", "line": "Killed process"}
    return {**found, **place, **figures, "cgroup": None, "shared": None, **more}


def logs(terminations=(), kills=(), **more):
    reach = {"since": NOW - 86400, "gap": None}
    return {
        "terminations": terminations,
        "kills": kills,
        "own": [],
        "shares_kernel": False,
        "kubelet": reach,
        "kernel": reach,
        "unread": {"kubelet": 0, "kernel": 0},
        **more,
    }


def history(*objects, journal=None, kubelet=None, owners=None, gone=(), asked=(), **scope):
    """The history of these pods, events and Nodes. Node `a` is always there, and `kubelet` has its present figures."""
    events, names = Events(), read_names(asked, "pods")
    pods, own = [each for each in objects if "containers" in each.get("spec", ())], {"a": node()}
    kept = Pods({("shop", each["metadata"]["name"]) for each in pods}, names)
    for each in objects:
        if "involvedObject" in each:
            events.add(each)
        elif each.get("kind") == "Node":
            own[each["metadata"]["name"]] = each
            for mark in nodes.marks_on(each):
                events.of_nodes.add(mark)
        else:
            kept.add(each)
    seen = {
        name: nodes.with_pods(
            nodes.with_object(kubelet or nodes.NodeNow(), each), (it for it in pods if it["spec"]["nodeName"] == name)
        )
        for name, each in own.items()
        if name not in gone
    }
    cluster = SimpleNamespace(look_at=lambda *_names: {}, find_owners=lambda _workloads: owners or {})
    sources = Sources(kept, events, {"a": journal} if journal else {}, seen, set(gone))
    return history_of(sources, Scope(NOW - 86400, NOW, pods=names, **scope), cluster)


def found(*objects, keys=("cause",), **more):
    """The keys of each termination of any column, oldest first."""
    result = history(*objects, **more)
    entries = sorted([*result["evictions"][::-1], *result["ordinary"][::-1]], key=lambda each: each["time"])
    assert len(entries) == result["summary"]["stopped"] == sum(result["summary"]["columns"].values())
    rows = [tuple(each[key] for key in keys) for each in entries]
    return [row[0] for row in rows] if len(keys) == 1 else rows
