"""What a node reports about its kubelet, and the names of this collection's files on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

OWN_DROP_IN = "99-headroom-eviction.conf"
#: Used where the kubelet has no --config-dir. A conventional folder might hold files that would come alive.
OWN_CONFIG_DIR = "/etc/headroom-eviction/kubelet.conf.d"
RECORD = "/var/lib/headroom-eviction/kubelet.record.json"
MICROK8S_ARGUMENTS = "/var/snap/microk8s/current/args/kubelet"
CHECKPOINTS = {"memory": "memory_manager_state", "cpu": "cpu_manager_state"}
LOCATION_OPTIONS = {name: {"type": "str"} for name in ("node_name", "service", "config_file", "config_dir")}


def own_unit_file(unit: str) -> str:
    return f"/etc/systemd/system/{unit}.d/zz-headroom-eviction.conf"


def own_rancher_file(main_file: str) -> str:
    return f"{main_file}.d/99-headroom-eviction.yaml"


def flag_values(words: Sequence[str], flag: str) -> list[str]:
    """Every value of a flag, written as `--flag=value` or `--flag value`."""
    values = []
    for word, following in zip(words, [*words[1:], ""]):
        name, equals, value = word.partition("=")
        if name.replace("_", "-") == flag:
            values.append(value if equals else following)
    return values


def flag_value(words: Sequence[str], flag: str) -> str | None:
    """The value that counts, which is the last."""
    return ["", *flag_values(words, flag)][-1] or None


@dataclass
class KubeletFacts:
    """A node's kubelet. The arguments and folders are the node's own, without what this collection added."""

    unit: str
    exec_start: str
    needs_reload: bool
    hostname: str
    machine_id: str
    trial: dict[str, Any] | None
    unfinished: dict[str, Any] | None = None  # an undo that the node could not finish alone
    layout: str = ""
    version: str = ""
    started_at: float | None = None  # None while it is not running
    uptime: float = 0
    supervised: bool = False
    hosts_control_plane: bool = False
    #: Those of the next start, each with the file that it comes from; and those of the running process, if known.
    arguments: list[list[str]] = field(default_factory=list)
    running_arguments: list[str] | None = None
    #: Where a distribution's own program starts the kubelet: its arguments, their file, and its configuration.
    launcher_arguments: list[str] = field(default_factory=list)
    launcher_origin: str = ""
    launcher_files: list[str] = field(default_factory=list)
    config_file: str | None = None
    config_dir: str | None = None
    drop_ins: list[str] = field(default_factory=list)
    root_dir: str = "/var/lib/kubelet"
    #: By path: base64 `content` and `modified`, or None for a file that does not exist.
    files: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    digests: dict[str, str | None] = field(default_factory=dict)
    capacity: dict[str, str] = field(default_factory=dict)
    signals: dict[str, Sequence[int]] = field(default_factory=dict)
    memory_limit: int | None = None
    #: What a kubelet checks only when it starts, as `host.HostFacts`.
    host: dict[str, Any] = field(default_factory=dict)
