"""The example repository works unedited, outside the checkout."""

import shutil
import subprocess
import tarfile

from support.node import Node
from support.packaging import repository_in, tarball_of


def test_a_copy_passes_its_check_and_its_scenario(lab, play, tmp_path):
    tarball = tarball_of(lab, repository_in(tmp_path / "repository"), tmp_path)
    with tarfile.open(tarball) as archive:
        archive.extractall(tmp_path / "unpacked")
    fleet = shutil.copytree(tmp_path / "unpacked/examples/fleet", tmp_path / "fleet")
    (fleet / "vendor").mkdir()
    shutil.copy(tarball, fleet / "vendor")
    env = {
        **{name: value for name, value in lab.env.items() if not name.startswith(("ANSIBLE_", "MOLECULE_", "PYTEST_"))},
        "ANSIBLE_HOME": str(tmp_path / "ansible"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
    }

    def run(command):
        done = subprocess.run(
            command.split(), cwd=fleet, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def state():
        nodes = [Node(lab, play, name) for name in lab.workers]
        return [(node.files(), node.configz(), lab.get("nodes", node.name)["spec"]) for node in nodes]

    before = state()
    run("ansible-galaxy collection install -r requirements.yml")
    assert "5 hosts: 5 ok" in run("ansible-playbook headroom.eviction.check")
    assert " 3 passed" in run("molecule test")
    assert state() == before
