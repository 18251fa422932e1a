"""Copies images from the local container engine to the lab's nodes, which may have no registry."""

from __future__ import annotations

import json

from .lab import Lab
from .model.manifests import qualified
from .undo import Undo

_IMAGES = ("ctr", "--namespace=k8s.io", "images")
_COPY = f'set -o pipefail; "$1" save -- "$2" | "$1" exec -i "$3" {" ".join(_IMAGES)} import -'


def local_name(lab: Lab, image: str) -> str | None:
    """Return what the engine calls an image, or None if it lacks it. Podman puts `localhost/` before those it built."""
    if image == lab.image:
        return None
    found = lab.attempt(lab.engine, "image", "inspect", "--format={{json .RepoTags}}", "--", image)
    if found.returncode:
        return None
    names = (qualified(image), qualified(f"localhost/{image}"))
    return next((str(tag) for tag in json.loads(found.stdout) or () if qualified(tag) in names), None)


def load(lab: Lab, undo: Undo, node: str, image: str, local: str) -> None:
    """Give a node the engine's image `local` under the name `image`, until the test ends."""
    images = (lab.engine, "exec", node, *_IMAGES)
    before = set(lab.run(*images, "list", "--quiet").split())
    identifier = lab.run(lab.engine, "image", "inspect", "--format={{.Id}}", "--", local).strip()
    names = {qualified(image), qualified(local), f"sha256:{identifier.removeprefix('sha256:')}"}
    if added := sorted(names - before):
        undo.command(*images, "remove", *added)
    lab.run("bash", "-c", _COPY, "-", lab.engine, local, node)
    if qualified(image) != qualified(local):
        lab.run(*images, "tag", "--force", qualified(local), qualified(image))
