"""Static pods as their node sees them: the manifests, the processes and the logs. The API server may be down."""

from __future__ import annotations

import glob
import http.client
import os
import re
import ssl
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any

from . import files, pending, processes
from .errors import EvictionError

SUBJECT = "control-plane"
RECORD = "/var/lib/headroom-eviction/control-plane.record.json"
LOGS = "/var/log/pods"
#: How many starts must fail before waiting stops. One crash may be bad luck.
STARTS = 2
_POLL = 0.25


@dataclass(frozen=True)
class StaticPod:
    """A program that a manifest should keep running. `probe` has `scheme`, `host`, `port` and `path`."""

    program: str
    words: Sequence[str]
    log_glob: str
    probe: Mapping[str, Any] | None

    def process(self) -> int | None:
        """The process with exactly these flags: a node may also run the same program for another control plane."""
        patterns = [".*".join(map(re.escape, re.split(r"\$\([^)]+\)", word))) for word in _flags(self.words)]
        for path in glob.glob("/proc/[0-9]*"):
            pid = int(os.path.basename(path))
            words = processes.command_line(pid)
            if words and os.path.basename(words[0]) == self.program:
                flags = _flags(words)
                if len(flags) == len(patterns) and all(map(re.fullmatch, patterns, flags)):
                    return pid
        return None

    def answers(self) -> bool:
        """Ask what the kubelet's probe asks. Like the kubelet, send no credentials and check no certificate."""
        if self.probe is None:
            return True
        host, port = self.probe["host"], self.probe["port"]
        connection = http.client.HTTPConnection(host, port, timeout=3)
        if self.probe["scheme"] == "HTTPS":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            connection = http.client.HTTPSConnection(host, port, timeout=3, context=context)
        try:
            connection.request("GET", self.probe["path"])
            return 200 <= connection.getresponse().status < 400
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()

    def logs(self) -> set[str]:
        """The kubelet starts a new file at each start of the container."""
        return set(glob.glob(f"{glob.escape(LOGS)}/{self.log_glob}/*.log"))


def survey(folder: str, programs: Sequence[str], timeout: float) -> dict[str, Any]:
    """Each file that the kubelet reads in the folder and that names one of the programs, and our record."""
    pending.await_none(SUBJECT, timeout)
    paths = [path for path in sorted(glob.glob(f"{glob.escape(folder)}/*")) if os.path.isfile(path)]
    named = [path for path in paths if any(program in files.read_text(path) for program in programs)]
    return {"manifests": {path: files.snapshot(path) for path in named}, "record": files.snapshot(RECORD)}


def not_running(pods: Sequence[Mapping[str, Any]]) -> list[str]:
    """The programs that have no process with the flags of their manifest."""
    return [pod["program"] for pod in pods if StaticPod(**pod).process() is None]


def await_stable(pods: Sequence[Mapping[str, Any]], timeout: float, settle: float) -> None:
    """Wait for each in turn, as a controller manager exits while its API server is away."""
    deadline = time.monotonic() + timeout
    for pod in pods:
        _await(StaticPod(**pod), deadline, settle)


def _await(pod: StaticPod, deadline: float, settle: float) -> None:
    earlier = pod.logs()
    started: set[str] = set()
    watched, healthy_since, changed_at = None, None, time.monotonic()
    while True:
        pid, now, new = pod.process(), time.monotonic(), pod.logs() - earlier - started
        if pid != watched or new:
            watched, healthy_since, changed_at = pid, None, now
            started |= new
        if pid is not None and healthy_since is None and pod.answers():
            healthy_since = now
        if healthy_since is not None and now - healthy_since >= settle and pod.answers():
            return
        if pid is None and len(started) >= STARTS and now - changed_at > settle:
            raise _failure(pod, "keeps exiting")
        if now > deadline:
            raise _failure(pod, "did not stay up and healthy in time" if pid or started else "was not started in time")
        time.sleep(_POLL)


def _failure(pod: StaticPod, what: str) -> EvictionError:
    said = _last_words(pod.logs())
    hint = f"Its log ends: {said}" if said else "It left no log; see the kubelet's"
    return EvictionError("component_failed", f"{pod.program} {what}. {hint.rstrip('.')}.")


def _last_words(logs: set[str]) -> str:
    try:
        with open(max(logs, key=os.path.getmtime), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - 8192))
            lines = file.read().decode(errors="replace").splitlines()
    except (OSError, ValueError):  # There is none, or the kubelet has just removed it.
        return ""
    # The runtime puts a time, a stream and a tag before each line.
    return " ".join(line.split(" ", 3)[-1] for line in lines[-2:])[-1000:].strip()


def _flags(words: Sequence[str]) -> list[str]:
    return list(dropwhile(lambda word: not word.startswith("-"), words))
