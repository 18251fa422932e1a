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
READY_SECONDS = 180


class Deployment:
    """Its pods run on the nodes that `admit` has opened to it, and on no others."""

    def __init__(self, lab: Lab, undo: Undo) -> None:
        self._lab, self._undo, self.namespace = lab, undo, undo.namespace()
        self._label = f"headroom.eviction/{self.namespace}"
        self._nodes: list[str] = []
        self._local_images: dict[str, str] = {}
        self._own: set[tuple[str, str]] = set()
        self._expected: Counter[manifests.Revision] = Counter()

    def admit(self, node: str) -> None:
        """Let the pods run on a node too."""
        if node not in self._nodes:
            self._nodes.append(node)
            for image, local in self._local_images.items():
                images.load(self._lab, self._undo, node, image, local)
            self._undo.command("kubectl", "label", "node", node, f"{self._label}-")
            self._lab.kubectl("label", "node", node, f"{self._label}=")

    def confine(self, node: str) -> None:
        """Let new pods run on this node alone."""
        for other in set(self._nodes) - {node}:
            self._nodes.remove(other)
            self._lab.kubectl("label", "node", other, f"{self._label}-")
        self.admit(node)

    def apply(self, objects: Sequence[Object], replacements: Mapping[str, str], timeout: float) -> None:
        """Create the objects, and wait until their pods are Ready."""
        placed = [manifests.placed(each, self.namespace, {self._label: ""}, replacements) for each in objects]
        for container in (container for each in placed for container in manifests.containers(each)):
            self._provide(container)
        shared = {each["kind"] for each in self._lab.resources() if each["namespaced"] == "false"}
        for manifest in placed:
            if manifest["kind"] in shared:
                self._share(manifest)
        if rest := [each for each in placed if each["kind"] not in shared]:
            self._create(rest)
        last = {(each.get("apiVersion"), each["kind"], each["metadata"]["name"]): each for each in placed}
        templates = ((manifests.pod_template(each), manifests.replicas(each)) for each in last.values())
        wanted = {manifests.revision_of(template): number for template, number in templates if template and number}
        self._await_ready(wanted, timeout, job_ends=("Complete",))

    def expect_back(self) -> None:
        """Note the Ready pods that a controller will replace, before they are evicted."""
        ready = (pod for pod in self._pods() if facts.is_ready(pod) and not facts.is_leaving(pod))
        found = (manifests.revision_of(pod) for pod in ready if facts.controller(pod))
        self._expected = Counter(each for each in found if each.kind not in ("", "CronJob"))

    def await_back(self) -> None:
        """Wait for those replacements, so that the next step meets the whole workload."""
        expected, self._expected = self._expected, Counter()
        if expected:
            self._await_ready(expected, READY_SECONDS, job_ends=("Complete", "Failed"))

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

    def _await_ready(self, wanted: Mapping[manifests.Revision, int], timeout: float, job_ends: Sequence[str]) -> None:
        def is_over(name: str) -> bool:
            job = self._lab.get("jobs", name, self.namespace)  # It goes by itself after ttlSecondsAfterFinished.
            return not job or any(each["type"] in job_ends for each in job["status"].get("conditions") or ())

        def missing(pods: Sequence[Object]) -> list[str]:
            late = manifests.late(wanted, pods)
            return [each.name for each in late if not (each.kind == "Job" and is_over(each.name))]

        def is_settled() -> bool:
            pods = self._pods()
            return not missing(pods) or _lack_an_image(pods)

        poll(is_settled, Deadline(timeout))
        pods = self._pods()
        if late := missing(pods):
            events = self._lab.items("events", self.namespace, fields="type=Warning")
            said = "".join(f"\n  {each['involvedObject']['name']}: {each.get('message')}" for each in events)
            remedy = f"\nBuild or pull the image with {self._lab.engine}, or replace it through images=."
            raise LabError(f"The pods of {', '.join(late)} did not become Ready.{said}{remedy * _lack_an_image(pods)}")

    def _pods(self) -> list[Object]:
        return self._lab.items("pods", self.namespace)


def _lack_an_image(pods: Sequence[Object]) -> bool:
    live = (pod for pod in pods if not facts.is_leaving(pod))
    states = [each["state"] for pod in live for each in facts.container_statuses(pod).values()]
    return any(state.get("waiting", {}).get("reason") in _NO_IMAGE for state in states)


def _as_text(objects: Sequence[Object]) -> str:
    """In YAML, kubectl would take some of PyYAML's strings for numbers or booleans."""
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, default=str)
