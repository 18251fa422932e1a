"""What a release stored, as `tools/record_samples.py` recorded it on the lab, and how to put it back there."""

import io
import json
import re
import shlex
import zipfile
from base64 import b64encode
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
WORKER = re.compile(r"^lab-\w+-worker\d*$")


def recorded(kind):
    """Each release's samples of a kind, by `release-name`."""
    paths = sorted(SAMPLES.glob(f"*/{kind}/*.json"))
    assert paths
    return {f"{path.parts[-3]}-{path.stem}": json.loads(path.read_text()) for path in paths}


def describe(content):
    """A file's content in a form that can be read in the repository: its lines, or those of each member of a zip."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return {"lines": content.decode().splitlines(keepends=True)}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {"members": {name: describe(archive.read(name)) for name in archive.namelist()}}


def content(file):
    if "lines" in file:
        return "".join(file["lines"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, member in file["members"].items():
            archive.writestr(name, content(member))
    return buffer.getvalue()


def lay_down(node, files):
    for path, file in files.items():
        target = shlex.quote(path)
        if file is None:
            node.shell(f"rm -f {target}")
        elif "link" in file:
            node.shell(f"ln -sfn {shlex.quote(file['link'])} {target}")
        else:
            script = f"base64 -d | install -D -m {file['mode']} /dev/stdin {target}"
            node.shell(script, stdin=b64encode(content(file)).decode())


def essence(stored):
    """An object without what the API server adds to its metadata, or its status."""
    annotations = stored["metadata"].get("annotations", {})
    ours = {key: value for key, value in annotations.items() if "kubernetes.io/" not in key}
    ours.pop("deprecated.daemonset.template.generation", None)
    rest = {key: value for key, value in stored.items() if key not in ("metadata", "status")}
    if stored["kind"] == "Node":  # The controller manager gives it addresses, and taints for having no kubelet.
        spec = rest["spec"]
        rest["spec"] = {"taints": [each for each in spec.get("taints", ()) if "kubernetes.io/" not in each["key"]]}
        rest["spec"] |= {"unschedulable": True} if spec.get("unschedulable") else {}
    return {**rest, "metadata": {"name": stored["metadata"]["name"], "annotations": ours}}


def read_back(lab, namespace, objects):
    names = [f"{each['kind']}/{each['metadata']['name']}" for each in objects]
    return [essence(json.loads(lab.kubectl("-n", namespace, "get", name, "-o", "json"))) for name in names]


def place(case, namespace):
    """The options that lead a case's module to its objects."""
    return case.get("target") or {"namespace": namespace}


def shape(value, path=""):
    """The path and type of everything in a JSON document that is not null. A worker's name as a key is `HOST`."""
    found = set() if value is None else {(path, "number" if type(value) in (int, float) else type(value).__name__)}
    if isinstance(value, dict):
        return found.union(*(shape(item, f"{path}.{WORKER.sub('HOST', key)}") for key, item in value.items()))
    if isinstance(value, list):
        return found.union(*(shape(item, f"{path}[]") for item in value))
    return found
