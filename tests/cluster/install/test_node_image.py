"""Role lab adds Python to a node image that lacks it, and only then. The engine is real, and no cluster is started."""

import json
import os
import subprocess
import uuid

import pytest

DERIVED = "localhost/headroom-lab/node-with-python"


def engine(*arguments, stdin=""):
    command = [os.environ["LAB_ENGINE"], *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def derived_from(image):
    label = f"--filter=label=org.opencontainers.image.base.name={image}"
    return [name for name in engine("images", label, "--format={{.Repository}}:{{.Tag}}").split() if DERIVED in name]


@pytest.fixture
def image():
    name = f"localhost/lab-test/{uuid.uuid4().hex}:latest"
    yield name
    engine("rmi", *derived_from(name), name)


@pytest.fixture
def prepare(lab, image, tmp_path):
    """Make the image from the nodes' own with a shell command, and run the role on it up to the cluster."""
    base = engine("inspect", "--format={{.Image}}", lab.workers[0])
    engine("tag", base, image)
    role = {"role": "headroom.eviction.lab", "lab_dir": str(tmp_path), "lab_image": image}
    role["lab_engine"] = os.environ["LAB_ENGINE"]
    play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "roles": [role]}
    play["vars"] = {"ansible_python_interpreter": "{{ ansible_playbook_python }}", "ansible_pipelining": True}
    (tmp_path / "play.yml").write_text(json.dumps([play]))

    def run(change=None):
        if change:
            engine("build", "--force-rm", "--network=none", f"--tag={image}", "-", stdin=f"FROM {image}\nRUN {change}")
        command = ["ansible-playbook", "-i", "localhost,", "--skip-tags=lab_cluster", tmp_path / "play.yml"]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)

    return run


def test_python_is_added_once_and_only_where_it_is_missing(prepare, image):
    assert (prepare().returncode, derived_from(image)) == (0, [])

    first = prepare("apt-get purge --yes python3-minimal && test ! -e /usr/bin/python3")
    assert first.returncode == 0, first.stdout
    (derived,) = derived_from(image)
    assert (
        engine("run", "--rm", "--network=none", "--entrypoint=/usr/bin/python3", derived, "-c", "print(6 * 7)") == "42"
    )
    start = "--format={{.Config.Entrypoint}} {{.Config.StopSignal}}"
    assert engine("image", "inspect", start, derived) == engine("image", "inspect", start, image)

    again = prepare()
    assert (again.returncode, "changed=0" in again.stdout, derived_from(image)) == (0, True, [derived]), again.stdout


def test_an_image_that_cannot_get_python_is_refused(prepare, image):
    done = prepare("rm /usr/bin/python3 /usr/bin/apt-get")
    assert (done.returncode, derived_from(image)) == (2, [])
    assert f"{image} has no Python, and APT could not add it" in done.stdout
