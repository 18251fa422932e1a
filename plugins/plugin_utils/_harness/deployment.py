"""A test's own workload: its objects, its images, and the nodes that may run it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from .._k8s.api import Object
from .._k8s.model import pods as facts
from .._k8s.waiting import Deadline, poll
from . import images
from .lab import Lab, LabError
from .model import manifests
from .undo import Undo

#: Waiting longer does not help a container that gives one of these reasons.
_NO_IMAGE = ("ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")
_ADMISSION_SECONDS = 10


class Deployment:
    """Its pods run on the nodes that `admit` has opened to it, and on no others."""

    def __init__(self, lab: Lab, undo: Undo) -> None:
        self._lab, self._undo, self.namespace = lab, undo, undo.namespace()
        self._label = f"headroom.eviction/{self.namespace}"
        self._nodes: list[str] = []
        self._local_images: dict[str, str] = {}
        self._own: set[tuple[str, str]] = set()

    def admit(self, node: str) -> None:
        """Let the pods run on a node too."""
        if node not in self._nodes:
            self._nodes.append(node)
            for image, local in self._local_images.items():
                images.load(self._lab, self._undo, node, image, local)
            self._undo.command("kubectl", "label", "node", node, f"{self._label}-")
            self._lab.kubectl("label", "node", node, f"{self._label}=")

    def apply(self, objects: Sequence[Object], replacements: Mapping[str, str], timeout: float) -> None:
        """Create the objects, and wait until their pods are Ready."""
        placed = [manifests.placed(each, {self._label: ""}, replacements) for each in objects]
        for container in (container for each in placed for container in manifests.containers(each)):
            self._provide(container)
        shared = {each["kind"] for each in self._lab.resources() if each["namespaced"] == "false"}
        for manifest in placed:
            if manifest["kind"] in shared:
                self._share(manifest)
        if rest := [each for each in placed if each["kind"] not in shared]:
            self._create(rest)
        wanted: Counter[str] = Counter()
        for manifest in placed:
            wanted[manifest["metadata"]["name"]] += manifests.replicas(manifest)
        self._await_ready(wanted, timeout)

    def _provide(self, container: Object) -> None:
        image = container["image"]
        if image not in self._local_images and (local := images.local_name(self._lab, image)):
            self._local_images[image] = local
            for node in self._nodes:
                images.load(self._lab, self._undo, node, image, local)
        if image in (*self._local_images, self._lab.image):
            container["imagePullPolicy"] = "IfNotPresent"

    def _share(self, manifest: Object) -> None:
        """An object without a namespace may be someone else's, and is then neither changed nor removed."""
        kind, name = manifest["kind"], manifest["metadata"]["name"]
        title = f"{kind}.{manifest.get('apiVersion', '').rpartition('/')[0]}".rstrip(".") + f"/{name}"
        if (kind, name) not in self._own and self._lab.kubectl("get", "--ignore-not-found", "-o", "name", title):
            if self._lab.attempt("kubectl", "diff", "-f", "-", stdin=_as_text([manifest])).returncode:
                raise LabError(
                    f"The lab already has a {kind} {name} that differs from the test's. Delete or rename it."
                )
            return
        self._own.add((kind, name))
        self._undo.command("kubectl", "delete", "--ignore-not-found", title)
        self._create([manifest])

    def _create(self, objects: Sequence[Object]) -> None:
        """Admission learns of a new PriorityClass, ServiceAccount or CRD a moment after its creation."""
        command, text = ("-n", self.namespace, "apply", "-f", "-"), _as_text(objects)

        def is_accepted() -> bool:
            return not self._lab.attempt("kubectl", *command, stdin=text).returncode

        if not poll(is_accepted, Deadline(_ADMISSION_SECONDS), 1):
            self._lab.kubectl(*command, stdin=text)

    def _await_ready(self, wanted: Counter[str], timeout: float) -> None:
        def missing() -> Counter[str]:
            return wanted - Counter(manifests.workload_of(pod) for pod in self.pods() if facts.is_ready(pod))

        def lacks_image() -> bool:
            states = [each["state"] for pod in self.pods() for each in facts.container_statuses(pod).values()]
            return any(state.get("waiting", {}).get("reason") in _NO_IMAGE for state in states)

        poll(lambda: not missing() or lacks_image(), Deadline(timeout))
        if late := missing():
            events = self._lab.items("events", self.namespace, fields="type=Warning")
            said = "".join(f"\n  {each['involvedObject']['name']}: {each.get('message')}" for each in events)
            remedy = f"\nBuild or pull the image with {self._lab.engine}, or replace it through images=."
            raise LabError(f"The pods of {', '.join(late)} did not become Ready.{said}{remedy * lacks_image()}")

    def pods(self) -> list[Object]:
        """Return the pods that are meant to run."""
        found = self._lab.items("pods", self.namespace)
        return [pod for pod in found if not facts.is_leaving(pod)]


def _as_text(objects: Sequence[Object]) -> str:
    """In YAML, kubectl would take some of PyYAML's strings for numbers or booleans."""
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, default=str)
