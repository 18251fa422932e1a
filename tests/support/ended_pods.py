"""Pods, events and logs of endings, in the words of Kubernetes 1.34. Scenario history has the real ones."""

import time

NOW, MIB = 1_900_000_000, 2**20
EMPTY_DIR = 'Usage of EmptyDir volume "cache" exceeds the limit "1Gi". '


def at(ago):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(NOW - ago))


def low(usage=None, request="10Mi", resource="memory", threshold="400Mi", available="330Mi"):
    message = f"The node was low on resource: {resource}. Threshold quantity: {threshold}, available: {available}. "
    using = f"Container main was using {usage}, request is {request}, has larger consumption of {resource}. "
    return message + (using if usage else "")


def pod(name, node="a", limit=None, created=90000, **status):
    resources = {"requests": {"memory": "10Mi"}, "limits": {"memory": limit} if limit else None}
    return {
        "metadata": {"name": name, "namespace": "shop", "uid": f"uid-{name}", "creationTimestamp": at(created)},
        "spec": {"nodeName": node, "containers": [{"name": "main", "resources": resources}]},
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


def deleting(name, **status):
    found = pod(name, **status)
    found["metadata"]["deletionTimestamp"] = at(0)
    return found


def stopped(ago=100, reason="OOMKilled", state="lastState"):
    stop = {"reason": reason, "finishedAt": at(ago), "containerID": "containerd://run-1"}
    return [{"name": "main", "containerID": "containerd://run-2", state: {"terminated": stop}}]


def event(name, reason, message="", ago=100, node="a", kind="Pod", uid=True, **more):
    about = {"kind": kind, "name": name, "namespace": "shop", "uid": f"uid-{name}" if uid is True else uid}
    return {
        "metadata": {"name": f"{name}.{ago}", "creationTimestamp": at(ago)},
        "involvedObject": about,
        "reason": reason,
        "message": message,
        "firstTimestamp": at(ago),
        "source": {"host": node},
        **more,
    }


def tainted(name, ago=100, verb="Marking for deletion", **more):
    return event(name, "TaintManagerEviction", f"{verb} Pod shop/{name}", ago, node=None, uid=None, **more)


def logged(name, ago=100, action="pressure"):
    found = {"time": NOW - ago, "action": action, "pod": f"shop/{name}", "uid": None, "reason": None, "line": "evicted"}
    return {**found, "resource": "memory" if action == "pressure" else None}


def kill(name, scope, ago=100, **more):
    place = {"uid": name and f"uid-{name}", "pod": name and f"shop/{name}", "outside_pods": not name}
    figures = {"usage": 500 * MIB, "limit": 512 * MIB, "largest": "java", "was_largest": True, "best_effort": False}
    found = {"time": NOW - ago, "scope": scope, "process": "java", "container_id": "run-1", "line": "Killed process"}
    return {**found, **place, **figures, **more}


def logs(endings=(), kills=(), **more):
    reach = {"since": NOW - 86400, "gap": None}
    return {
        "endings": endings,
        "kills": kills,
        "own": [],
        "shares_kernel": False,
        "kubelet": reach,
        "kernel": reach,
        **more,
    }
