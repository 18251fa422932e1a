"""Pods with container statuses, and the kubelet's events about them, in the form that a real kubelet reports."""

from datetime import datetime, timezone

from support.objects import pod

STARTED = 1_900_000_000


def stamp(seconds):
    """The time that many seconds after the pods' containers started."""
    return datetime.fromtimestamp(STARTED + seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def running(name="p", restarts=0, container=None, metadata=None, **spec):
    status = {
        "name": "main",
        "containerID": "first",
        "restartCount": restarts,
        "state": {"running": {"startedAt": stamp(0)}},
    }
    return pod(
        name,
        containers=[{"name": "main", "image": "app:1", **(container or {})}],
        metadata=metadata,
        status={"startTime": stamp(0), "containerStatuses": [status]},
        **spec,
    )


def probed(name="p", metadata=None, **probes):
    """A pod whose container has started and is ready, with probes such as `startup`."""
    container = {"ports": [{"name": "http", "containerPort": 80}], **{f"{x}Probe": y for x, y in probes.items()}}
    found = running(name, container=container, metadata=metadata)
    status = {**found["status"]["containerStatuses"][0], "started": True, "ready": True}
    return with_status(found, podIP="10.0.0.7", containerStatuses=[status])


def mounting(volume, name="p", **spec):
    """A running pod whose container mounts the volume, under the name `data`."""
    return running(name, container={"volumeMounts": [{"name": "data"}]}, volumes=[{"name": "data", **volume}], **spec)


def failed_mount(cause, at=100, count=1):
    return {**event("FailedMount", f'MountVolume.SetUp failed for volume "data" : {cause}', at=at), "count": count}


def with_status(found, **status):
    return {**found, "status": {**found["status"], **status}}


def ended(found, code, after, reason="Error", again=True):
    """The pod once its container has exited, `after` seconds from its start, and perhaps been started again."""
    end = {"terminated": {"exitCode": code, "reason": reason, "finishedAt": stamp(after)}}
    state = {"containerID": "second", "state": {"running": {}}, "lastState": end} if again else {"state": end}
    return with_status(found, containerStatuses=[{**found["status"]["containerStatuses"][0], **state}])


def rejected(found, reason="NodeAffinity", message="Pod was rejected"):
    return {**found, "status": {"phase": "Failed", "reason": reason, "message": message}}


def deleting(found, reason=None):
    conditions = [{"type": "DisruptionTarget", "status": "True", "reason": reason}] if reason else []
    return {**with_status(found, conditions=conditions), "metadata": {**found["metadata"], "deletionTimestamp": "now"}}


def event(reason, message="", uid="p", container="main", at=100):
    about = {"uid": uid, "fieldPath": f"spec.containers{{{container}}}"}
    return {
        "metadata": {"name": reason},
        "involvedObject": about,
        "reason": reason,
        "message": message,
        "lastTimestamp": stamp(at),
    }
