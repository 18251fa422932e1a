"""What only the node can tell of its running pods: whether their host paths are there, and their probes pass now."""

from __future__ import annotations

import http.client
import os
import socket
import ssl
import stat
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

#: By the type of a hostPath, the test of a file's mode.
_TYPES = {
    "Directory": stat.S_ISDIR,
    "File": stat.S_ISREG,
    "Socket": stat.S_ISSOCK,
    "CharDevice": stat.S_ISCHR,
    "BlockDevice": stat.S_ISBLK,
}
_LONGEST_TIMEOUT = 10


def check(paths: Sequence[Sequence[str]], probes: Sequence[Mapping[str, Any]]) -> dict[str, list[str | None]]:
    """Say what is wrong with each path, given with its type, and with each probe. One failed probe is no verdict."""
    return {
        "paths": [_path_problem(*each) for each in paths],
        "probes": [_probe_problem(each) and _probe_problem(each) for each in probes],
    }


def _path_problem(path: str, kind: str) -> str | None:
    try:
        mode = os.stat(path).st_mode
    except OSError as error:
        return f"{path} on the node: {error.strerror}"
    return f"{path} on the node is not of the type {kind}" if kind and not _TYPES[kind](mode) else None


def _probe_problem(probe: Mapping[str, Any]) -> str | None:
    """Neither the path nor a header is repeated, as they can hold a token."""
    timeout = min(probe["timeout"], _LONGEST_TIMEOUT)
    try:
        if "path" not in probe:
            socket.create_connection((probe["host"], probe["port"]), timeout).close()
            return None
        status = _status(probe, timeout)
    except (OSError, http.client.HTTPException, ValueError) as error:
        return f"port {probe['port']}: {getattr(error, 'strerror', None) or type(error).__name__}"
    return None if 200 <= status < 400 else f"port {probe['port']}: HTTP status {status}"


def _status(probe: Mapping[str, Any], timeout: float) -> int:
    address = probe["host"], probe["port"]
    if probe["scheme"] == "HTTPS":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # The kubelet checks no certificate here.
        connection: http.client.HTTPConnection = http.client.HTTPSConnection(*address, timeout=timeout, context=context)
    else:
        connection = http.client.HTTPConnection(*address, timeout=timeout)
    # A service mesh or an access log may go by the kubelet's name for itself.
    headers = {"User-Agent": "kube-probe/1", "Accept": "*/*", **{key.title(): text for key, text in probe["headers"]}}
    with closing(connection):
        connection.request("GET", probe["path"], headers=headers)
        return connection.getresponse().status
