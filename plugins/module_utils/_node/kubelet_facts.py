"""What a node reports about its kubelet, and the names of this collection's files on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

OWN_DROP_IN = "99-headroom-eviction.conf"
#: Used where the kubelet has no --config-dir. A conventional folder might hold files that would come alive.
OWN_CONFIG_DIR = "/etc/headroom-eviction/kubelet.conf.d"
RECORD = "/var/lib/headroom-eviction/kubelet.record.json"
OWN_FLAG = f"--config-dir={OWN_CONFIG_DIR}"
ROOT_DIR = "/var/lib/kubelet"
CHECKPOINTS = {"memory": "memory_manager_state", "cpu": "cpu_manager_state"}
#: The kernel rounds a process's start down by up to this many seconds.
CLOCK_TICK = 0.011
LOCATION_OPTIONS = {name: {"type": "str"} for name in ("node_name", "service", "config_file", "config_dir")}


def own_unit_file(unit: str) -> str:
    return f"/etc/systemd/system/{unit}.d/zz-headroom-eviction.conf"


class Search(TypedDict):
    """What a node is to read for one distribution."""

    applies_to: str  # a regular expression, sought in the unit's name and program with a space between
    paths: list[str]  # files and folders
    #: Regular expressions, sought in the arguments (one a line) and in the files; and the paths that a hit fills in.
    leads: list[tuple[str, list[str]]]
    variables: list[str]  # those whose values may leave the node
    asks_version: bool  # the program may be run with --version
    root_dir: str  # the likely one, where --root-dir is made of a variable


class Watched(TypedDict):
    """All that a start reads."""

    unit: str
    paths: list[str]
    folders: list[str]
    generated: list[str]


class Process(TypedDict):
    pid: int
    started_at: float
    command_line: list[str]


class Remembered(TypedDict):
    """What the running kubelet started on, where this collection restarted it."""

    unit: dict[str, str]
    files: dict[str, dict[str, Any] | None]
    folders: dict[str, list[str]]
    changed_at: dict[str, float]


@dataclass
class Survey:
    """What a node reports, before any distribution makes sense of it."""

    unit: str
    exec_start: str
    command: list[list[str]]  # the program and arguments of the next start, each with its file
    directory: str = "/"
    variables: dict[str, str] = field(default_factory=dict)
    needs_reload: bool = False
    stopped: bool = False
    hostname: str = ""
    machine_id: str = ""
    trial: dict[str, Any] | None = None
    unfinished: dict[str, Any] | None = None
    host: dict[str, Any] = field(default_factory=dict)
    has_api_server: bool = False
    version: str = ""  # as the program prints it
    time: float = 0
    main: Process | None = None
    kubelet: Process | None = None
    serving_since: float = 0  # when the kubelet opened its sockets
    #: Changes to the program and variables: as the main process shows them, unless it is a script's; and as presumed.
    seen_changes: list[str] | None = None
    presumed_changes: list[str] = field(default_factory=list)
    replaced_kubelet: str | None = None
    remembered: Remembered | None = None
    files: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    folders: dict[str, list[str]] = field(default_factory=dict)
    changed_at: dict[str, float] = field(default_factory=dict)
    aliases: dict[str, list[str]] = field(default_factory=dict)
    digests: dict[str, str | None] = field(default_factory=dict)
    root_dir: str = ROOT_DIR
    capacity: dict[str, str] = field(default_factory=dict)
    signals: dict[str, Sequence[int]] = field(default_factory=dict)

    @property
    def program(self) -> str:
        return self.command[0][0]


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
    stopped: bool = False  # by someone, as opposed to a crash
    time: float = 0  # the node's, at the survey
    uptime: float = 0
    supervised: bool = False
    hosts_control_plane: bool = False
    #: Those of the next start, each with the file that it comes from; and those of the running process, if known.
    arguments: list[list[str]] = field(default_factory=list)
    running_arguments: list[str] | None = None
    #: Where a distribution's own program starts the kubelet: its arguments, their file, and its configuration.
    launcher_arguments: list[str] = field(default_factory=list)
    running_launcher_arguments: list[str] | None = None
    launcher_origin: str = ""  # the file that holds ExecStart
    launcher_files: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    kubeconfig: str | None = None
    log_file: str | None = None  # where the kubelet logs, if not to the journal
    config_file: str | None = None
    config_dir: str | None = None
    drop_ins: list[str] = field(default_factory=list)
    #: Files that the launcher writes at each start; and for those that it copies, the originals.
    generated: list[str] = field(default_factory=list)
    originals: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # those in which a new file would be read
    #: How the unit's program and variables differ from the running ones, and the paths written since they were read.
    unit_changes: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    at_start: KubeletFacts | None = None  # where something was written, and the node remembers what it replaced
    root_dir: str = ROOT_DIR
    #: By path: base64 `content` and `modified`, or None for a file that does not exist.
    files: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    digests: dict[str, str | None] = field(default_factory=dict)
    capacity: dict[str, str] = field(default_factory=dict)
    signals: dict[str, Sequence[int]] = field(default_factory=dict)
    #: What a kubelet checks only when it starts, and where the memory goes, as `host.HostFacts`.
    host: dict[str, Any] = field(default_factory=dict)
