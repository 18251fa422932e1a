"""Which volumes of running pods a starting kubelet could not mount again.

It neither probes nor restarts the containers of such a pod, and goes on showing them as they were.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from ..._k8s.model.selectors import mismatch
from ..._values.listing import some
from ..._values.timestamps import epoch_seconds
from .guards import MOST_NAMED, Guard, uids

Fields = Mapping[str, Any]

FAILED_MOUNT = "FailedMount"
_SOURCE_GONE = re.compile(r'(configmap|secret|serviceaccount)s? "[^"]+" not found|references non-existent \w+ key')
_VOLUME = re.compile(r'for volume "([^"]+)"')
#: The kubelet doubles its pause after each failed mount, from the first to the longest, in seconds.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 122
#: After about this many events on a pod, the kubelet sends only one in so many seconds.
_BURST, _THROTTLED = 20, 300
_EVENT_LAG = 15
#: So many failures take a minute. Fewer are usual after any start, until caches have filled and drivers registered.
_PERSISTENT = 8
#: The kubelet does not check a path without a type, and makes one whose type ends in OrCreate.
_CHECKED_TYPES = ("Directory", "File", "Socket", "CharDevice", "BlockDevice")


class Source(NamedTuple):
    """An object that mounting a volume reads, and the keys that it must have."""

    kind: str
    namespace: str | None
    name: str
    keys: tuple[str, ...] = ()


#: What the API has of each source, or None if it is gone. One that could not be asked for is left out.
Found = Mapping[Source, "Fields | None"]


@dataclass(frozen=True)
class Volume:
    pod: Pod
    spec: Fields

    @property
    def claim(self) -> Source | None:
        metadata = self.pod["metadata"]
        generic = f"{metadata['name']}-{self.spec['name']}" if "ephemeral" in self.spec else None
        name = self.spec.get("persistentVolumeClaim", {}).get("claimName", generic)
        return Source("PersistentVolumeClaim", metadata["namespace"], name) if name else None

    def persistent(self, found: Found) -> Source | None:
        name = ((self.claim and found.get(self.claim)) or {}).get("spec", {}).get("volumeName")
        return Source("PersistentVolume", None, name) if name else None

    def backing(self, found: Found) -> Fields:
        """The volume's own fields, or for a claim those of its PersistentVolume."""
        persistent = self.persistent(found)
        stored: Fields = ((persistent and found.get(persistent)) or {}).get("spec", self.spec)
        return stored

    def sources(self, found: Found) -> Iterator[Source]:
        """Yield what it needs, as far as that follows from what has been found."""
        namespace = self.pod["metadata"]["namespace"]
        for part in (self.spec, *(self.spec.get("projected", {}).get("sources") or ())):
            for kind, given in (("ConfigMap", part.get("configMap")), ("Secret", part.get("secret"))):
                if given and not given.get("optional"):
                    keys = tuple(each["key"] for each in given.get("items") or ())
                    yield Source(kind, namespace, given.get("secretName") or given["name"], keys)
            if "serviceAccountToken" in part:
                yield Source("ServiceAccount", namespace, self.pod["spec"].get("serviceAccountName") or "default")
        yield from filter(None, (self.claim, self.persistent(found)))
        if csi := self.backing(found).get("csi"):
            yield self._drivers
            if secret := csi.get("nodePublishSecretRef"):
                yield Source("Secret", secret.get("namespace") or namespace, secret["name"])

    @property
    def _drivers(self) -> Source:
        return Source("CSINode", None, self.pod["spec"]["nodeName"])

    def host_path(self, found: Found) -> tuple[str, str] | None:
        """The path on the node and its type, if the kubelet insists on them. A local volume may have any type."""
        backing = self.backing(found)
        if backing.get("hostPath", {}).get("type") in _CHECKED_TYPES:
            return backing["hostPath"]["path"], backing["hostPath"]["type"]
        return (backing["local"]["path"], "") if "local" in backing else None

    def problems(self, found: Found, node: Fields) -> Iterator[str]:
        """Say what the API shows to be wrong with it."""
        for source in (each for each in self.sources(found) if each in found):
            held = found[source]
            if held is None and source.kind != "CSINode":  # A starting kubelet makes that one anew.
                yield f"{source.kind} {source.name} is gone"
            elif held is not None and source.kind == "ConfigMap":
                missing = set(source.keys).difference(held.get("data") or (), held.get("binaryData") or ())
                yield from (f"ConfigMap {source.name} has no key {key}" for key in sorted(missing))
        backing = self.backing(found)
        if mismatch(None, backing.get("nodeAffinity", {}).get("required"), node):
            yield f"the node's labels do not satisfy the affinity of the volume {self.spec['name']}"
        if "csi" in backing and (drivers := found.get(self._drivers)):
            driver = backing["csi"]["driver"]
            if driver not in [each["name"] for each in drivers["spec"].get("drivers") or ()]:
                yield f"the CSI driver {driver} is not registered on the node"

    def is_proven(self, found: Found) -> bool:
        """Tell whether the API shows all that mounting it takes, so that no event can add to that."""
        if "projected" in self.spec:
            known = ("configMap", "secret", "serviceAccountToken", "downwardAPI")
            if not all(part.keys() <= {*known} for part in self.spec["projected"].get("sources") or ()):
                return False
        elif not self.spec.keys() & {"configMap", "secret", "downwardAPI", "emptyDir", "hostPath"}:
            return False
        return all(each in found and not (each.kind == "Secret" and each.keys) for each in self.sources(found))


def mounted(pods: Iterable[Pod]) -> list[Volume]:
    """Return the volumes that a container uses. The kubelet passes over the others."""
    found = []
    for pod in pods:
        uses = (each.get(key) or () for each in facts.containers(pod) for key in ("volumeMounts", "volumeDevices"))
        names = {use["name"] for listed in uses for use in listed}
        found += [Volume(pod, each) for each in pod["spec"].get("volumes") or () if each["name"] in names]
    return found


def is_current(event: Fields, now: float) -> bool:
    """Tell whether a mount may still be failing: the kubelet's next report of it is not overdue yet."""
    failures = event.get("count") or 1
    pause = min(_FIRST_PAUSE * 2 ** min(failures, _BURST), _LONGEST_PAUSE) + (_THROTTLED if failures >= _BURST else 0)
    return bool(now <= epoch_seconds(event["lastTimestamp"]) + pause + _EVENT_LAG)


def says_gone(event: Fields) -> bool:
    """Tell whether a mount failed for an object or a key that does not exist."""
    return bool(_SOURCE_GONE.search(event.get("message", "")))


def volume_of(event: Fields) -> str | None:
    """Return the volume whose mount failed. None if the kubelet did not get as far as to try."""
    named = _VOLUME.search(event.get("message", ""))
    return named[1] if named else None


def reported(
    volumes: Sequence[Volume], found: Found, events: Iterable[Fields], now: float
) -> Iterator[tuple[Pod, str]]:
    """Yield each pod of which the running kubelet says that it keeps failing to mount a volume, with its words."""
    pods = {facts.kubelet_uid(each.pod): each.pod for each in volumes}
    proven = {(facts.kubelet_uid(each.pod), each.spec["name"]) for each in volumes if each.is_proven(found)}
    for event in events:
        uid = event["involvedObject"].get("uid")
        if uid not in pods or (uid, volume_of(event)) in proven or not is_current(event, now):
            continue
        lasts = says_gone(event) or (event.get("count") or 1) >= _PERSISTENT
        if lasts and event["lastTimestamp"] > _last_start(pods[uid]):
            yield pods[uid], event.get("message", FAILED_MOUNT)


def _last_start(pod: Pod) -> str:
    """A container starts only once all of its pod's volumes have been mounted."""
    states = (each["state"].get("running", {}) for each in facts.container_statuses(pod).values())
    return max((each.get("startedAt") or "" for each in states), default="")


def guards(problems: Iterable[tuple[Pod, str]]) -> Iterator[Guard]:
    """Refuse for these pods, naming the first problem of each."""
    first: dict[str, tuple[Pod, str]] = {}
    for pod, problem in problems:
        first.setdefault(facts.name(pod), (pod, problem))
    if first:
        named = some([f"{name} ({problem})" for name, (_pod, problem) in sorted(first.items())], MOST_NAMED)
        yield Guard(
            "volume_unavailable",
            "A restarted kubelet mounts each pod's volumes again, and until it can, it neither probes nor restarts "
            f"the pod's containers. It could not for {named}. Put back what is missing, or drain the node first.",
            uids(pod for pod, _problem in first.values()),
        )
