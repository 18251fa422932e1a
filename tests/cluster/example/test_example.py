"""The example repository works outside the checkout, installed from the tarball as its README says."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from support.lab import Lab
from support.node import Node
from support.packaging import repository_in, tarball_of


@pytest.fixture
def fleet(tmp_path):
    tarball = tarball_of(repository_in(tmp_path / "repository"), tmp_path)
    with tarfile.open(tarball) as archive:
        archive.extractall(tmp_path / "unpacked")
    copy = shutil.copytree(tmp_path / "unpacked/examples/fleet", tmp_path / "fleet")
    (copy / "vendor").mkdir()
    shutil.copy(tarball, copy / "vendor")
    run(copy, "ansible-galaxy collection install -r requirements.yml")
    return copy


def run(fleet, command, **more):
    ours = ("ANSIBLE_", "MOLECULE_", "PYTEST_", "LAB_DIR")
    env = {
        **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
        "ANSIBLE_HOME": str(fleet.parent / "ansible"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        **more,
    }
    done = subprocess.run(
        command.split(), cwd=fleet, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout + done.stderr


def test_a_copy_passes_its_check_and_its_scenario_on_a_lab_of_its_own(fleet):
    """Where images are built from packages, its nodes are like the official ones: Debian 13, and no Python or D-Bus."""
    with (fleet / "molecule/default/vars/lab.yml").open("a") as variables:
        variables.write("lab_name: example\nlab_debian_release: 13\n")
    assert "5 ok" in run(fleet, "ansible-playbook headroom.eviction.check")
    shutil.copy(Path(__file__).with_name("on_its_lab.py"), fleet / "molecule/default/tests/test_image.py")
    output = run(fleet, "molecule test", PYTEST_ADDOPTS="--trace-config")
    assert " 5 passed" in output
    assert ".lab/lib/ansible_collections/headroom/eviction/plugins/plugin_utils/pytest_plugin.py" in output
    assert not (fleet / ".lab/env").exists()


@pytest.mark.soak
def test_it_leaves_a_lab_that_was_up_as_it_found_it(fleet):
    def state():
        nodes = [Node(lab, None, name) for name in lab.workers]
        return [(node.files(), node.configz(), lab.get("nodes", node.name)["spec"]) for node in nodes]

    lab = Lab()
    before = state()
    assert " 4 passed" in run(fleet, "molecule test", LAB_DIR=str(lab.dir))
    assert state() == before
