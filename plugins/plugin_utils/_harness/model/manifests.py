"""A user's manifests, made to run in a test's namespace and on its worker. Nothing else in them changes."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Object = dict[str, Any]

#: On a pod, the name of the object in the manifests that it comes from.
WORKLOAD = "headroom.eviction/workload"
_CONTAINERS = ("initContainers", "containers")


def flattened(documents: Iterable[Object]) -> Iterator[Object]:
    """Yield the objects in documents and Lists. A test brings its own namespace, so those are left out."""
    for document in documents:
        if document["kind"].endswith("List") and "items" in document:
            yield from flattened(document["items"] or ())
        elif document["kind"] != "Namespace":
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
    if pod_template(manifest) is None or manifest["kind"] == "CronJob":
        return 0
    spec = manifest.get("spec") or {}
    return int(min(spec.get("replicas", spec.get("parallelism", 1)), spec.get("completions", float("inf"))))


def placed(manifest: Object, label: Mapping[str, str], images: Mapping[str, str]) -> Object:
    """Return a copy whose pods need a node with `label`. `images` replaces images, named with or without a tag."""
    manifest = copy.deepcopy(manifest)
    manifest["metadata"].pop("namespace", None)
    if template := pod_template(manifest):
        metadata = template["metadata"] = template.get("metadata") or {}
        metadata["annotations"] = {**(metadata.get("annotations") or {}), WORKLOAD: manifest["metadata"]["name"]}
        template["spec"]["nodeSelector"] = {**(template["spec"].get("nodeSelector") or {}), **label}
        template["spec"].pop("nodeName", None)
    for container in containers(manifest):
        image = container.get("image", "")
        container["image"] = images.get(image) or images.get(repository(image)) or image
    return manifest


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
