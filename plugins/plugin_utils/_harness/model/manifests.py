"""A user's manifests, made to run in a test's namespace and on its worker. Nothing else in them changes."""

from __future__ import annotations

import copy
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._k8s.model import pods as facts
from ..._k8s.model import verdicts

Object = dict[str, Any]

#: On a pod, the name of the object in the manifests that it comes from.
WORKLOAD = "headroom.eviction/workload"
#: On a pod, tells that object from an earlier form of it, and from another kind's of the same name.
_REVISION = "headroom.eviction/revision"
_BINDINGS = ("RoleBinding", "ClusterRoleBinding")
_CONTAINERS = ("initContainers", "containers")


class Revision(NamedTuple):
    """An object of the manifests, with the digest of its pods' template."""

    kind: str
    name: str
    digest: str


def flattened(documents: Iterable[Any]) -> Iterator[Any]:
    """Yield the objects in documents and Lists. A test brings its own namespace, so those are left out."""
    for document in documents:
        kind = str(document.get("kind")) if isinstance(document, dict) else ""
        if kind.endswith("List") and "items" in document:
            yield from flattened(document["items"] or ())
        elif kind != "Namespace":
            yield document


def pod_template(manifest: Object) -> Object | None:
    """Return the part that describes pods, of a Pod or of any controller."""
    if manifest["kind"] == "Pod":
        return manifest
    spec: Any = manifest.get("spec") or {}
    template = (spec.get("jobTemplate") or {}).get("spec", spec).get("template")
    return template if isinstance(template, dict) and "containers" in (template.get("spec") or {}) else None


def containers(manifest: Object) -> list[Object]:
    """Return the containers of the manifest's pods."""
    spec = (pod_template(manifest) or {}).get("spec") or {}
    return [container for kind in _CONTAINERS for container in spec.get(kind) or ()]


def replicas(manifest: Object) -> int:
    """Return how many pods the manifest starts at once on one node."""
    spec = {key: value for key, value in (manifest.get("spec") or {}).items() if value is not None}
    if pod_template(manifest) is None or manifest["kind"] == "CronJob" or spec.get("suspend"):
        return 0
    return int(min(spec.get("replicas", spec.get("parallelism", 1)), spec.get("completions", float("inf"))))


def placed(manifest: Object, namespace: str, label: Mapping[str, str], images: Mapping[str, str]) -> Object:
    """Return a copy whose pods need a node with `label`. `images` replaces images, named with or without a tag."""
    manifest = copy.deepcopy(manifest)
    manifest["metadata"].pop("namespace", None)
    for subject in (manifest["kind"] in _BINDINGS and manifest.get("subjects")) or ():
        if subject.get("kind") == "ServiceAccount":
            subject["namespace"] = namespace
    for container in containers(manifest):
        image = container.get("image", "")
        container["image"] = images.get(image) or images.get(repository(image)) or image
    if template := pod_template(manifest):
        metadata = template["metadata"] = template.get("metadata") or {}
        metadata["annotations"] = {**(metadata.get("annotations") or {}), WORKLOAD: manifest["metadata"]["name"]}
        template["spec"]["nodeSelector"] = {**(template["spec"].get("nodeSelector") or {}), **label}
        template["spec"].pop("nodeName", None)
        digest = hashlib.sha256(json.dumps(template, sort_keys=True, default=str).encode()).hexdigest()[:12]
        metadata["annotations"][_REVISION] = f"{manifest['kind']}/{manifest['metadata']['name']}@{digest}"
    return manifest


def revision_of(pod: Mapping[str, Any]) -> Revision:
    """Return what made a pod, or its template. All parts are empty if none of the test's manifests did."""
    title, _, digest = (pod["metadata"].get("annotations") or {}).get(_REVISION, "").partition("@")
    kind, _, name = title.partition("/")
    return Revision(kind, name, digest)


def late(wanted: Mapping[Revision, int], pods: Sequence[Object]) -> list[Revision]:
    """Return those that have too few Ready or completed pods, or still run a pod of an earlier revision."""
    live = [pod for pod in pods if not facts.is_leaving(pod)]
    # An evicted pod may be Succeeded too.
    succeeded = (pod for pod in pods if pod["status"].get("phase") == "Succeeded" and not verdicts.disruption(pod))
    completed = [pod for pod in succeeded if pod["spec"].get("restartPolicy") != "Always"]
    done = Counter(map(revision_of, [*filter(facts.is_ready, live), *completed]))
    running = set(map(revision_of, live))
    outdated = {(each.kind, each.name) for each in running - wanted.keys()}
    return [each for each, number in wanted.items() if done[each] < number or (each.kind, each.name) in outdated]


def workload_of(pod: Mapping[str, Any]) -> str:
    """Return the name by which a test knows a pod."""
    return str((pod["metadata"].get("annotations") or {}).get(WORKLOAD) or pod["metadata"]["name"])


def repository(image: str) -> str:
    """Return an image's name without its tag and digest."""
    folder, slash, name = image.partition("@")[0].rpartition("/")
    return folder + slash + name.partition(":")[0]


def qualified(image: str) -> str:
    """Return the name under which a node's runtime looks an image up."""
    first, slash, _rest = image.partition("/")
    if not (slash and ("." in first or ":" in first or first == "localhost")):
        image = f"docker.io/{image}"
    if image.startswith("docker.io/") and image.count("/") == 1:
        image = image.replace("/", "/library/")
    return image if image != repository(image) else f"{image}:latest"
