"""Recognising a static pod's process. A sleeping Python under another name stands in for the program."""

import socket
import subprocess
import sys
import uuid

import pytest
from ansible_collections.headroom.eviction.plugins.module_utils._node import static_pods
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError

FLAGS = ("-c", "print(flush=True); input()", "--address=10.0.0.1")


@pytest.fixture
def program():
    name = f"stand-in-{uuid.uuid4().hex}"
    words = [f"{sys.base_prefix}/bin/{name}", *FLAGS]
    with subprocess.Popen(words, executable=sys.executable, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield name
        process.kill()


def pod(program, flags=FLAGS, probe=None):
    return {"program": program, "words": [program, *flags], "log_glob": "pod-*/main", "probe": probe}


def test_a_process_counts_only_with_exactly_the_manifests_flags(program):
    assert static_pods.not_running([pod(program), pod(program, [*FLAGS[:2], "--address=$(POD_IP)"])]) == []
    for flags in (FLAGS[:2], [*FLAGS, "--more"], [*FLAGS[:2], "--address=10.0.0.2"]):
        assert static_pods.not_running([pod(program, flags)]) == [program]


def test_a_process_that_is_up_but_not_healthy_fails_with_its_last_words(program, tmp_path, monkeypatch):
    monkeypatch.setattr(static_pods, "LOGS", str(tmp_path))
    (tmp_path / "pod-a_1/main").mkdir(parents=True)
    (tmp_path / "pod-a_1/main/0.log").write_text("2026-01-01T00:00:00Z stderr F etcd is away\n")
    static_pods.await_stable([pod(program)], timeout=60, settle=0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        probe = {"scheme": "HTTPS", "host": "127.0.0.1", "port": closed.getsockname()[1], "path": "/"}
        with pytest.raises(EvictionError, match=r"did not stay up and healthy.*ends: etcd is away"):
            static_pods.await_stable([pod(program, probe=probe)], timeout=0.5, settle=0.1)
