"""Finds the node's kubelet and reads all that it is configured from. Nothing is written, and no YAML is parsed."""

from __future__ import annotations

import glob
import os
import re
import socket
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from . import files, host, pending, processes, systemd, units, usage
from .errors import EvictionError
from .kubelet_facts import (
    CHECKPOINTS,
    MICROK8S_ARGUMENTS,
    OWN_CONFIG_DIR,
    OWN_DROP_IN,
    RECORD,
    KubeletFacts,
    flag_value,
    own_rancher_file,
    own_unit_file,
)

SUBJECT = "kubelet"
_UNITS = (
    "kubelet",
    "k3s",
    "k3s-agent",
    "rke2-server",
    "rke2-agent",
    "k0sworker",
    "k0scontroller",
    "snap.microk8s.daemon-kubelite",
)


def survey(timeout: float, service: str | None, config_file: str | None, config_dir: str | None) -> dict[str, Any]:
    """The node as a `KubeletFacts`, once no other run's change is in flight."""
    trial = pending.survey(SUBJECT, timeout)
    unit = _find_unit(service)
    command = units.command([path for path in units.unit_files(unit) if path != own_unit_file(unit["Id"])])
    if not command.words:
        raise EvictionError("kubelet_not_found", f"{unit['Id']} has no ExecStart.")
    facts = KubeletFacts(
        unit=unit["Id"],
        exec_start=command.line,
        needs_reload=unit["NeedDaemonReload"] == "yes",
        hostname=socket.gethostname().lower(),
        machine_id=files.read_text("/etc/machine-id").strip(),
        trial=dict(trial) if trial else None,
        unfinished=dict(unfinished) if (unfinished := pending.unfinished(SUBJECT)) else None,
        host=dict(host.facts()),
    )
    main = int(unit["MainPID"])
    facts.started_at = processes.started_at(main) if main else None
    program = os.path.basename(command.words[0][0])
    if program in ("k3s", "rke2"):
        _rancher(facts, program, command)
    elif "microk8s" in facts.unit:
        _microk8s(facts)
    elif program == "kubelet":
        _plain(facts, command, main)
    else:
        _launched(facts, "k0s" if program == "k0s" else "wrapper", command, main)
    facts.hosts_control_plane = facts.launcher_arguments[:1] in (["server"], ["controller"]) or any(
        glob.glob("/etc/kubernetes/manifests/kube-apiserver.*")
    )
    facts.uptime = time.time() - facts.started_at if facts.started_at else 0
    facts.config_file = config_file or facts.config_file
    facts.config_dir = config_dir or facts.config_dir
    _read_files(facts, command)
    return asdict(facts)


def _find_unit(service: str | None) -> dict[str, str]:
    names = [name.removesuffix(".service") + ".service" for name in ([service] if service else _UNITS)]
    loaded = [unit for unit in systemd.show(*names) if unit["LoadState"] == "loaded"]
    candidates = [unit for unit in loaded if unit["ActiveState"] == "active"] or loaded
    if not candidates:
        raise EvictionError(
            "kubelet_not_found", f"This host has none of the units {', '.join(names)}. Name the kubelet's in service."
        )
    if len(candidates) > 1:
        found = ", ".join(unit["Id"] for unit in candidates)
        raise EvictionError("kubelet_not_found", f"Any of {found} could run the kubelet. Name the one in service.")
    return candidates[0]


def _version(program: str) -> str:
    return _version_in(systemd.run(program, "--version"), f"{program} --version")


def _version_in(text: str, where: str) -> str:
    match = re.search(r"\bv(1\.\d+\.\d+)", text)
    if match is None:
        raise EvictionError("kubelet_not_found", f"Cannot tell the kubelet's version from {where}.")
    return match[1]


def _take_arguments(facts: KubeletFacts, arguments: list[tuple[str, str]]) -> None:
    facts.arguments = [list(each) for each in arguments]
    words = [word for word, _ in arguments]
    facts.config_file, facts.config_dir = flag_value(words, "--config"), flag_value(words, "--config-dir")


def _without_ours(words: list[str]) -> list[str]:
    return [word for word in words if word != f"--config-dir={OWN_CONFIG_DIR}"]


def _plain(facts: KubeletFacts, command: units.Command, main: int) -> None:
    """systemd starts the kubelet itself: kubeadm, kubespray, EKS and most others."""
    _take_arguments(facts, command.words[1:])
    facts.version = _version(command.words[0][0])
    if running := processes.command_line(main):
        facts.running_arguments = _without_ours(running[1:])
    marks = {"kubeadm-flags.env": "kubeadm", "/etc/kubernetes/kubelet.env": "kubespray", "/etc/eks/": "eks"}
    facts.layout = next((name for mark, name in marks.items() if any(mark in path for path in command.read)), "systemd")


def _launched(facts: KubeletFacts, layout: str, command: units.Command, main: int) -> None:
    """Another program composes the command line, so only the running kubelet can show it."""
    pid = (processes.kubelet_below(main) if main else None) or main
    running = processes.command_line(pid)
    if not running or "kubelet" not in os.path.basename(running[0]):
        raise EvictionError(
            "kubelet_not_running",
            f"{facts.unit} starts the kubelet through {command.words[0][0]}, and none is running.",
        )
    facts.layout, facts.supervised, facts.started_at = layout, pid != main, processes.started_at(pid)
    facts.version = _version(f"/proc/{pid}/exe")
    facts.launcher_arguments = [word for word, _ in command.words[1:]]
    _take_arguments(facts, [(word, command.words[0][1]) for word in _without_ours(running[1:])])


def _rancher(facts: KubeletFacts, layout: str, command: units.Command) -> None:
    facts.layout, facts.supervised = layout, layout == "rke2"
    facts.version = _version(command.words[0][0])
    words = facts.launcher_arguments = [word for word, _ in command.words[1:]]
    main_file = flag_value(words, "--config") or flag_value(words, "-c") or f"/etc/rancher/{layout}/config.yaml"
    extra = sorted(path for path in glob.glob(glob.escape(main_file) + ".d/*") if path.endswith((".yaml", ".yml")))
    facts.launcher_files = list(dict.fromkeys([main_file, *sorted({*extra, own_rancher_file(main_file)})]))
    named = re.findall(
        r"""^["']?data-dir["']?:\s*["']?([^\s"']+)""", "\n".join(map(files.read_text, facts.launcher_files)), re.M
    )
    data_dir = flag_value(words, "--data-dir") or (named[-1] if named else f"/var/lib/rancher/{layout}")
    folder = f"{data_dir}/agent/etc/kubelet.conf.d"
    facts.config_dir = folder if os.path.exists(f"{folder}/00-{layout}-defaults.conf") else None
    facts.launcher_origin = command.words[0][1]


def _microk8s(facts: KubeletFacts) -> None:
    facts.layout = "microk8s"
    manifest = "/snap/microk8s/current/meta/snap.yaml"
    facts.version = _version_in("".join(re.findall(r"^version:.*", files.read_text(manifest), re.M)), manifest)
    facts.launcher_files = [MICROK8S_ARGUMENTS]
    arguments = units.split_lines(files.read_text(MICROK8S_ARGUMENTS))
    words = [re.sub(r"\$\{?SNAP_DATA\}?", "/var/snap/microk8s/current", word) for word in arguments]
    facts.config_file, facts.config_dir = flag_value(words, "--config"), flag_value(words, "--config-dir")
    facts.root_dir = "/var/snap/microk8s/common/var/lib/kubelet"


def _drop_ins(folder: str) -> Iterator[str]:
    """In the kubelet's order: by name, entering each subfolder where it sorts."""
    if os.path.isdir(folder):
        for entry in sorted(os.scandir(folder), key=lambda each: os.fsencode(each.name)):
            if entry.is_dir(follow_symlinks=False):
                yield from _drop_ins(entry.path)
            elif entry.name.endswith(".conf"):
                yield entry.path


def _read_files(facts: KubeletFacts, command: units.Command) -> None:
    folder = facts.config_dir or OWN_CONFIG_DIR
    facts.drop_ins = list(_drop_ins(folder))
    facts.root_dir = flag_value([word for word, _ in facts.arguments], "--root-dir") or facts.root_dir
    ours = (RECORD, own_unit_file(facts.unit), f"{folder}/{OWN_DROP_IN}", f"{OWN_CONFIG_DIR}/{OWN_DROP_IN}")
    checkpoints = (f"{facts.root_dir}/{name}" for name in CHECKPOINTS.values())
    wanted = [facts.config_file, *facts.drop_ins, *facts.launcher_files, *ours, *checkpoints]
    facts.files = {path: files.snapshot(path) for path in wanted if path}
    # Environment files may hold tokens, so only their digests leave the node.
    facts.digests = {path: files.digest(files.read(path)) for path in command.read}
    measured: Mapping[str, Any] = usage.measure(facts.root_dir)
    facts.capacity, facts.signals, facts.memory_limit = (
        measured["capacity"],
        measured["signals"],
        measured["memory_limit"],
    )
