"""Which node image and which kind role lab chooses, and which releases the GitHub workflow runs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[3]
ROLE = ROOT / "roles/lab"
PINS = yaml.safe_load((ROLE / "vars/main.yml").read_text())["_lab_official_images"]
BUILT = "localhost/headroom-lab/node:v1.33.4-0123456789ab"
CAN_BUILD = {"_lab_tools": ["apt-get", "micromamba"], "facts": {"effective_user_id": 0, "architecture": "x86_64"}}
CHOICES = {
    "image": "_lab_image",
    "reference": "_lab_image_reference",
    "kind": "_lab_kind_version",
    "fetched": "_lab_absent_clients",
    "builds": "_lab_builds",
    "left_out": "['dbus', 'python3-minimal'] | reject('in', _lab_node_packages) | list",
    "default_cni": "'disableDefaultCNI' not in lookup('template', 'kind.yml.j2')",
    "allows_cgroup_v1": "'failCgroupV1: false' in lookup('template', 'kind.yml.j2')",
}
CASES = {
    "pinned": (
        {"lab_kubernetes_version": "v1.37.0"},
        {
            "image": f"kindest/node:v1.37.0@sha256:{PINS['1.37.0']['sha256']}",
            "reference": f"docker.io/kindest/node@sha256:{PINS['1.37.0']['sha256']}",
            "kind": "0.33.0",
            "allows_cgroup_v1": True,
        },
    ),
    "not_pinned": (
        {"lab_kubernetes_version": "1.32.5"},
        {"image": "kindest/node:v1.32.5", "kind": "0.31.0", "default_cni": True, "allows_cgroup_v1": False},
    ),
    "newer_than_every_pin": ({"lab_kubernetes_version": "1.100.0"}, {"kind": list(PINS.values())[-1]["kind"]}),
    "by_name_with_too_old_a_kind": (
        {"lab_image": "mirror:5000/node:v1.36.1", "_lab_tools": ["kubectl", "kind v0.31.0 go1.25.5 linux/amd64"]},
        {"reference": "mirror:5000/node:v1.36.1", "kind": "0.32.0", "fetched": ["kind"]},
    ),
    "by_name_with_a_newer_kind": (
        {"lab_image": "team/node:nightly", "_lab_tools": ["kubectl", "kind v0.100.0-alpha go1.27 linux/amd64"]},
        {"reference": "docker.io/team/node:nightly", "fetched": []},
    ),
    "built_by_another_user": (
        {"lab_image": BUILT, "lab_image_source": "packages"},
        {"image": BUILT, "reference": BUILT, "builds": False, "default_cni": False},
    ),
    "root_without_packages": ({**CAN_BUILD, "lab_kubernetes_version": "1.36.4"}, {"builds": False}),
    "debian_12": (CAN_BUILD, {"builds": True, "left_out": [], "default_cni": False}),
    "debian_13": ({**CAN_BUILD, "lab_debian_release": "13"}, {"builds": True, "left_out": ["dbus", "python3-minimal"]}),
}


@pytest.fixture
def chosen(tmp_path):
    """The role's variables for every case, each as a host of one play."""
    for name in ("files", "templates"):
        (tmp_path / name).symlink_to(ROLE / name)
    shared = {
        **yaml.safe_load((ROLE / "defaults/main.yml").read_text()),
        "_lab_tools": [],
        "facts": {"effective_user_id": 1000},
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
        "choices": {name: "{{ " + expression + " }}" for name, expression in CHOICES.items()},
    }
    hosts = {name: given for name, (given, _) in CASES.items()}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"vars": shared, "hosts": hosts}}))
    everyone = "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, 'chosen'))) | to_json }}"
    play = {
        "hosts": "all",
        "gather_facts": False,
        "vars_files": [str(ROLE / "vars/main.yml")],
        "tasks": [
            {"ansible.builtin.set_fact": {"chosen": "{{ choices }}"}},
            {"ansible.builtin.copy": {"content": everyone, "dest": str(tmp_path / "chosen.json")}, "run_once": True},
        ],
    }
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    command = [Path(sys.executable).with_name("ansible-playbook"), "-i", tmp_path / "hosts.json", tmp_path / "play.yml"]
    command += ["-e", json.dumps({"ansible_facts": "{{ facts }}"})]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((tmp_path / "chosen.json").read_text())


def test_the_choice_of_image_and_kind(chosen):
    found = {case: {name: chosen[case][name] for name in expected} for case, (_, expected) in CASES.items()}
    assert found == {case: expected for case, (_, expected) in CASES.items()}


def test_a_bad_version_and_a_bad_image_are_refused_before_anything_is_made(tmp_path):
    given = {"lab_dir": str(tmp_path / "lab"), "lab_kubernetes_version": "1.36", "lab_image": "--privileged"}
    command = [Path(sys.executable).with_name("ansible-playbook"), ROOT / "tools/playbooks/lab.yml", "-i", "localhost,"]
    done = subprocess.run(
        [*command, "-e", json.dumps(given)], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "and not 1.36." in done.stdout
    assert "and not '--privileged'." in done.stdout


def numbers(version):
    return tuple(map(int, version.split(".")))


def test_the_pins_are_in_order_and_have_whole_digests():
    assert list(PINS) == sorted(PINS, key=numbers)
    assert {len(bytes.fromhex(pin["sha256"])) for pin in PINS.values()} == {32}


def test_the_workflow_runs_the_newest_pin_of_every_supported_release():
    jobs = yaml.safe_load((ROOT / ".github/workflows/test.yml").read_text())["jobs"]
    every, newest = (jobs[name]["strategy"]["matrix"]["kubernetes"] for name in ("kubelets", "scenarios"))
    by_release = {numbers(version)[1]: version for version in PINS}
    assert every == [by_release[minor] for minor in range(29, max(by_release) + 1)]
    assert newest == every[-len(newest) :]
