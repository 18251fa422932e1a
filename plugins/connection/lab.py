# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reaches the nodes of a kind cluster through the container engine."""

from __future__ import annotations

DOCUMENTATION = r"""
name: lab
short_description: Run tasks in the nodes of a kind cluster
description:
  - Runs commands as root with C(podman exec) or C(docker exec). The inventory of the C(lab) role uses it.
  - Modules are always pipelined, so that a task costs one call to the engine.
author: Headroom contributors (@headroom)
version_added: 0.1.0
options:
  remote_addr:
    description: The name of the node's container.
    type: str
    vars:
      - name: inventory_hostname
      - name: ansible_host
  engine:
    description: The container engine's command.
    type: str
    default: podman
    env:
      - name: LAB_ENGINE
    vars:
      - name: ansible_lab_engine
"""

import shlex
import subprocess
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.connection import ConnectionBase


class Connection(ConnectionBase):
    transport = "headroom.eviction.lab"
    has_pipelining = True
    always_pipeline_modules = True
    default_user = "root"  # so that `become: true` needs no sudo

    def _connect(self) -> Connection:
        return self

    def close(self) -> None:
        """Each command is a process of its own, so nothing stays open."""

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        engine, node = self.get_option("engine"), self.get_option("remote_addr")
        try:
            done = subprocess.run(
                [engine, "exec", "--interactive", "--", node, "/bin/sh", "-c", cmd],
                input=in_data or b"",
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise AnsibleConnectionFailure(f"Cannot run {engine}: {error}") from error
        # Both engines open their own complaints so; a shell or a module does not.
        if done.returncode and not done.stdout and done.stderr.startswith((b"Error: ", b"Error response from daemon")):
            raise AnsibleConnectionFailure(f"Cannot reach {node}: {done.stderr.decode(errors='replace').strip()}")
        return done.returncode, done.stdout, done.stderr

    def put_file(self, in_path: str, out_path: str) -> None:
        self._transfer(f"cat > {shlex.quote(out_path)}", Path(in_path).read_bytes())

    def fetch_file(self, in_path: str, out_path: str) -> None:
        Path(out_path).write_bytes(self._transfer(f"cat < {shlex.quote(in_path)}", b""))

    def _transfer(self, command: str, content: bytes) -> bytes:
        status, output, complaint = self.exec_command(command, content)
        if status:
            raise AnsibleError(f"Cannot copy the file: {complaint.decode(errors='replace').strip()}")
        return output
