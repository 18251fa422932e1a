"""A stand-in for systemctl and /proc around real files in a folder, which the real survey then reads."""

import itertools
import json
import os
import threading
import time
from pathlib import Path

from ansible_collections.headroom.eviction.plugins.module_utils._node import (
    discovery,
    host,
    pending,
    processes,
    startup,
    systemd,
    units,
)
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.distributions import discover
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.observation import Observed
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.plan import plan, unapplied_changes
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.sources import Sources, files_of

HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
MAIN, CHILD = 100, 101


class SurveyedNode:
    """In every path and text, `~` stands for the folder."""

    def __init__(self, root, monkeypatch):
        self.root, self.unit, self.version, self.round_trips = str(root), "kubelet.service", "v1.34.3", 0
        self.shown, self.inherited, self.loaded_at, self.processes = {}, "", 0.0, {}
        self._readings = itertools.count()
        for target, name, replacement in (
            (units, "UNIT_FOLDERS", (f"{root}/etc", f"{root}/lib")),
            (startup, "MEMORY", f"{root}/run/started.json"),
            (systemd, "run", self._run),
            (systemd, "loaded_at", lambda: self.loaded_at),
            (pending, "survey", lambda *_given: None),
            (pending, "unfinished", lambda *_given: None),
            (host, "facts", dict),
            (processes, "command_line", lambda pid: self.processes[pid]["words"]),
            (processes, "environment", lambda pid: self.processes[pid]["variables"]),
            (processes, "started_at", self._started_at),
            (processes, "executable", lambda pid: self.processes[pid]["words"][0]),
            (processes, "runs", lambda pid, path: self.read(path) == self.processes[pid]["binary"]),
            (processes, "seen_by", lambda pid, path: path),
            (processes, "kubelet_below", lambda pid: CHILD if CHILD in self.processes else None),
            (processes, "identity", lambda pid: [str(self.processes[pid]["started_at"])]),
        ):
            monkeypatch.setattr(target, name, replacement)

    def at(self, text):
        return text.replace("~", self.root)

    def read(self, path):
        return Path(self.at(path)).read_text() if os.path.exists(self.at(path)) else None

    def write(self, files):
        """None deletes."""
        for path, text in files.items():
            place = Path(self.at(path))
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink() if text is None else place.write_text(self.at(text))

    def start(self, *words, variables=None, child=()):
        """Have the unit run with this command line, and a kubelet below it if `child` is its command line."""
        self.processes, now = {}, time.time()
        for pid, line in ((MAIN, words), (CHILD, child)):
            if line := list(map(self.at, line)):
                held = {"INVOCATION_ID": "1", "PATH": "/bin", **(variables or {})}
                self.processes[pid] = {
                    "words": line,
                    "variables": held,
                    "started_at": now,
                    "binary": self.read(line[0]),
                }
        self.tick()

    def tick(self):
        """Wait out the kernel's rounding of a file's date."""
        threading.Event().wait(0.025)

    def remember(self, **where):
        startup.remember(self.observe(**where).sources.startup())

    def _started_at(self, pid):
        """The real one is worked out from two clocks, so no two readings are equal."""
        return self.processes[pid]["started_at"] + next(self._readings) * 1e-6

    def _run(self, *command, **_options):
        if command[1:] == ("--version",):
            return f"Kubernetes {self.version}"
        if command[1] == "show-environment":
            return self.inherited
        state = {
            "LoadState": "loaded",
            "ActiveState": "active",
            "MainPID": MAIN if self.processes else 0,
            "FragmentPath": f"{self.root}/lib/{self.unit}",
            "DropInPaths": "",
            "NeedDaemonReload": "no",
            **self.shown,
        }
        blocks = (
            {"Id": name, **(state if name == self.unit else {"LoadState": "not-found"})}
            for name in command[command.index("--") + 1 :]
        )
        return "\n".join("".join(self.at(f"{key}={value}\n") for key, value in each.items()) for each in blocks)

    def step(self, _name, /, **arguments):
        self.round_trips += 1
        return json.loads(json.dumps(discovery.survey(**json.loads(json.dumps(arguments)))))

    def observe(self, configz=None, annotations=None, service=None, **given):
        self.round_trips = 0
        facts = discover(self.step, 1, service, {option: self.at(path) for option, path in given.items()})
        node = {"metadata": {"annotations": annotations or {}}, "status": {"nodeInfo": {"kubeletVersion": "v1.34.3"}}}
        return Observed(Sources(facts, files_of(facts)), "n", None, node if configz else None, configz)

    def unread(self, configz=None, wanted=None, **options):
        """What the guard names, with `~` for the folder."""
        seen = self.observe(configz, **options)
        found = list(unapplied_changes(seen, plan(seen, wanted, False, "auto") if wanted else None))
        listed = found[0].message.partition("never read: ")[2].partition(". If they")[0] if found else ""
        return listed.replace(self.root, "~").split(", ") if listed else []
