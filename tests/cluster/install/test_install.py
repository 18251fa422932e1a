"""The collection works where users have it: installed outside the checkout, on their own release of ansible-core."""

import json

import pytest
from support.lab import ROOT
from support.packaging import repository_in, tarball_of


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return repository_in(tmp_path_factory.mktemp("repository"))


@pytest.mark.parametrize(("source", "core"), [("tarball", "oldest"), ("git", "newest")])
def test_each_playbook_does_its_job(kubelet, lab, play, repository, tmp_path, source, core):
    programs = ROOT / ".venv" / core / "bin"
    assert programs.exists(), f"run make .venv/{core}/ready"
    location = tarball_of(repository, tmp_path) if source == "tarball" else f"git+file://{repository},main"
    lab.run(programs / "ansible-galaxy", "collection", "install", "--force", "-p", tmp_path / "collections", location)
    installed = tmp_path / "collections/ansible_collections/headroom/eviction"
    assert not (installed / "molecule").exists()

    def run(playbook, **variables):
        env = {
            "PATH": f"{programs}:{lab.env['PATH']}",
            "ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections"),
            "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        }
        done = play.playbook(
            f"headroom.eviction.{playbook}", {"eviction_hosts": kubelet.name, **variables}, ["-vv"], env
        )
        assert done.ok, done.output
        assert f"executable location = {programs}/" in done.output
        assert f"task path: {installed}/" in done.output
        assert "errantly" not in done.output  # ansible-core's warning about output from a worker

    def spec():
        return lab.get("nodes", kubelet.name)["spec"]

    before = kubelet.files()
    policy = {"kubelet_hard": "memory.available<250Mi", "taints_list": "pool=batch:PreferNoSchedule"}
    run("configure", **policy, eviction_soak=0)
    assert kubelet.hard()["memory.available"] == "250Mi"
    assert [taint["key"] for taint in spec()["taints"]] == ["pool"]

    run("audit", **policy, audit_report_dir=str(tmp_path))
    assert "drift" not in json.loads((tmp_path / "audit.json").read_text())["summary"]["findings"]

    run("verify", verify_kinds=["taint"], verify_report_dir=str(tmp_path))
    assert [drill["verdict"] for drill in json.loads((tmp_path / "verify.json").read_text())["drills"]] == ["evicted"]

    run("drain")
    assert spec()["unschedulable"]
    run("drain", drain_state="uncordoned")

    run("revert")
    assert kubelet.files() == before
    assert not {"taints", "unschedulable"} & spec().keys()
