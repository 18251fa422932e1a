"""Role lab fetches kind and kubectl where they are missing. A mirror on loopback stands in for their release sites."""

import hashlib
import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

#: Each project's own layout: kind's checksum file has the line of sha256sum, and kubectl's only the digest.
RELEASES = {
    "kind": ("kind/v0.31.0/kind-linux-arm64", "sha256sum", "{}  kind-linux-arm64\n"),
    "kubectl": ("kubernetes/v1.34.3/bin/linux/arm64/kubectl", "sha256", "{}"),
}


@pytest.fixture
def mirror(tmp_path):
    for name, (path, suffix, line) in RELEASES.items():
        program = tmp_path / "mirror" / path
        program.parent.mkdir(parents=True)
        program.write_text(f"#!/bin/sh\necho {name} from the mirror\n")
        Path(f"{program}.{suffix}").write_text(line.format(hashlib.sha256(program.read_bytes()).hexdigest()))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def fetch(mirror, folder):
    (folder / "lab/bin").mkdir(parents=True, exist_ok=True)
    variables = {
        "lab_dir": str(folder / "lab"),
        "lab_cache_dir": str(folder / "cache"),
        "lab_kind_mirror": f"{mirror}/kind/",
        "lab_kubectl_mirror": f"{mirror}/kubernetes",
        "lab_image_source": "auto",
        "_lab_tools": ["docker"],
        "ansible_facts": {"effective_user_id": 1000, "system": "Linux", "architecture": "aarch64"},
        "ansible_python_interpreter": sys.executable,
    }
    task = {"ansible.builtin.import_role": {"name": "headroom.eviction.lab", "tasks_from": "tools"}}
    play = {"hosts": "localhost", "gather_facts": False, "environment": {"no_proxy": "*"}, "tasks": [task]}
    (folder / "play.yml").write_text(json.dumps([play]))
    command = [Path(sys.executable).with_name("ansible-playbook"), folder / "play.yml", "-e", json.dumps(variables)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


def test_a_download_is_used_only_once_its_checksum_matches(mirror, tmp_path):
    kubectl = tmp_path / "mirror" / RELEASES["kubectl"][0]
    genuine = kubectl.read_text()
    kubectl.write_text(genuine[:-5])
    damaged = fetch(mirror, tmp_path)
    assert (damaged.returncode, "did not match" in damaged.stdout) == (2, True), damaged.stdout + damaged.stderr
    assert [path.name for path in tmp_path.glob("cache/*/*")] == ["kind"]
    assert not any((tmp_path / "lab/bin").iterdir())

    kubectl.write_text(genuine)
    (tmp_path / "mirror" / RELEASES["kind"][0]).unlink()
    again = fetch(mirror, tmp_path)
    assert again.returncode == 0, again.stdout + again.stderr
    for name in RELEASES:
        assert subprocess.check_output(tmp_path / "lab/bin" / name, text=True) == f"{name} from the mirror\n"
