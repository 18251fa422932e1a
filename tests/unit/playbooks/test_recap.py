"""The recap of the playbooks that only read. Ansible's own ssh plugin runs a stand-in for ssh, which cannot connect."""

import pytest
from support import sample_fleet
from support.offline_play import run_playbook
from support.scripted_server import scripted_server

REFUSED = "ssh: connect to host 127.0.0.1 port 22: Connection refused"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "ssh").write_text(f"#!/bin/sh\necho '{REFUSED}' >&2\nexit 255\n")
    (tmp_path / "ssh").chmod(0o755)
    with scripted_server(tmp_path) as server:
        cluster = sample_fleet.scripted_cluster(["good", "gone1", "gone2"], {})
        server.script = lambda request: {"items": []} if request.path.endswith("/events") else cluster(request)
        access = {"host": server.url, "ca_cert": server.ca_cert, "api_key": "t0ken-t0ken"}

        def playbook(name, *options, hosts=("good", "gone1", "gone2"), **variables):
            gone = {"ansible_connection": "ssh", "ansible_python_interpreter": "python3"}
            own = {host: {f"{name}_read_hosts": False} if host == "good" else gone for host in hosts}
            inventory = {
                "nodes": {"vars": {"eviction_cluster": access, **variables}, "hosts": own},
                "other": {"hosts": {"store": gone}},
            }
            env = {"ANSIBLE_SSH_EXECUTABLE": str(tmp_path / "ssh")}
            return run_playbook(
                tmp_path, f"headroom.eviction.{name}", inventory, "-e", "eviction_hosts=nodes", *options, env=env
            )

        yield playbook


@pytest.mark.parametrize("playbook", ["audit", "explain"])
def test_exactly_the_hosts_that_cannot_be_reached_are_marked_with_the_real_reason(read, playbook):
    done = read(playbook)
    assert (done.ok, done.failed, done.unreachable) == (False, [], ["gone1", "gone2"]), done.output
    assert (
        f"not reached: gone1, gone2 (host_unreachable: Failed to connect to the host via ssh: {REFUSED})" in done.output
    )


def test_a_relaunch_on_those_hosts_fails_again_and_still_sums_up(read):
    done = read("audit", "--limit", "gone1,gone2")
    assert (done.ok, done.unreachable, "Summary of audit" in done.output) == (False, ["gone1", "gone2"], True)


def test_a_report_host_that_cannot_be_reached_fails_the_run_after_its_summary_and_blames_no_node(read):
    done = read("audit", hosts=["good"], eviction_report_host="store")
    assert (done.ok, done.failed, done.unreachable) == (False, ["localhost"], []), done.output
    assert REFUSED in done.output.partition("Summary of audit")[2].partition("report_not_copied")[2]
