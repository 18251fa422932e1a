"""Reading the API as the node's kubelet. Its kubeconfig is written by a program, with one user and a key a line."""

from __future__ import annotations

import base64
import http.client
import json
import os
import re
import ssl
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

from . import files, systemd

_SECONDS = 5
_KEYS = r"""(?m)^\s*(server|certificate-[\w-]+|client-[\w-]+|token|command):[ \t]*["']?([^\s"']+)"""


def get(kubeconfig: str, path: str) -> Any:
    """The server's answer, whatever its status."""
    text = files.read_text(kubeconfig)
    pairs = re.findall(_KEYS, text)
    config = dict(pairs)
    server = urlsplit(config["server"])
    if len(config) != len(pairs) or server.scheme != "https":
        raise ValueError(kubeconfig)
    folder = os.path.dirname(kubeconfig)
    with _file(config, "certificate-authority", folder) as authority:
        context = ssl.create_default_context(cafile=authority)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 sets it, and older clusters' certificates fail it.
    token = _from_plugin(config["command"], text) if "command" in config else config.get("token")
    if not token:
        with _file(config, "client-certificate", folder) as certificate, _file(config, "client-key", folder) as key:
            context.load_cert_chain(certificate, key)
    with closing(http.client.HTTPSConnection(server.netloc, timeout=_SECONDS, context=context)) as connection:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        connection.request("GET", server.path.rstrip("/") + path, headers=headers)
        return json.load(connection.getresponse())


@contextmanager
def _file(config: Mapping[str, str], key: str, folder: str) -> Iterator[str]:
    """The path of what a key names. Data that is embedded gets one in memory, so that no private key reaches a disk."""
    if key in config:
        yield os.path.join(folder, config[key])
        return
    with tempfile.TemporaryFile(buffering=0, dir="/dev/shm") as file:
        file.write(base64.b64decode(config[f"{key}-data"]))
        yield f"/proc/self/fd/{file.fileno()}"


def _from_plugin(command: str, text: str) -> str:
    """The token of an exec plugin, as on EKS."""
    listed = re.search(r"(?m)^ *args:\n((?: *- .*\n?)+)", text)
    arguments = [line.strip()[2:].strip(" \"'") for line in listed[1].splitlines()] if listed else []
    return str(json.loads(systemd.run(command, *arguments, timeout=30))["status"]["token"])
