"""A stand-in for systemd 252, after systemd.service(5), systemd.exec(5) and systemctl(1).

A unit is read when first asked for and at a reload; its environment files at each start. A command or a property
that is not modelled fails the test, rather than get an answer that the real program might not give.
"""

import shlex
import time
import uuid
from functools import lru_cache

from support.simulation.clock import BOOTED

FOLDERS = ("/etc/systemd/system", "/run/systemd/system", "/usr/lib/systemd/system")
ENVIRONMENT = {"LANG": "C.UTF-8", "PATH": "/usr/sbin:/usr/bin"}
_split = lru_cache(shlex.split)


class Unit:
    def __init__(self, name, machine):
        self.name, self.machine, self.disk, self.clock = name, machine, machine.disk, machine.clock
        self.state, self.process, self.log = ("inactive", "dead"), None, []
        self.started, self.restarts, self.invocation, self._job = 0, 0, "", 0
        self.load()

    def _files(self):
        fragments = [f"{each}/{self.name}" for each in FOLDERS if self.disk.exists(f"{each}/{self.name}")]
        if not fragments:
            return {}
        folders = [f"{each}/{self.name}.d" for each in reversed(FOLDERS)]
        by_name = {name: f"{each}/{name}" for each in folders for name in self.disk.names(each) if name[-5:] == ".conf"}
        paths = [fragments[0], *(by_name[name] for name in sorted(by_name))]
        return {path: self.disk.modified(path) for path in paths}

    def load(self):
        self.files, self.settings = self._files(), {}
        for path in self.files:
            for line in self.disk.read(path).splitlines():
                key, equals, value = line.partition("=")
                if equals and not key.startswith("#"):
                    self.settings[key] = [*self.all(key), value] if value else []

    def all(self, key):
        return self.settings.get(key, [])

    def last(self, key, default=""):
        return [default, *self.all(key)][-1]

    def _words(self, line):
        return [each.replace("%H", self.machine.name).replace("%%", "%") for each in _split(line)]

    def _assignments(self):
        return [word for line in self.all("Environment") for word in self._words(line)]

    def _command(self, line):
        """The arguments and the environment of a process that starts now."""
        environment = {**ENVIRONMENT, "INVOCATION_ID": self.invocation}
        environment.update(word.split("=", 1) for word in self._assignments())
        for path in self.all("EnvironmentFile"):
            for entry in (self.disk.read(path.lstrip("-")) or "").splitlines():
                name, equals, value = entry.partition("=")
                if equals and not name.startswith("#"):
                    environment[name] = value[1:-1] if value[:1] == '"' else value
        arguments = []
        for word in self._words(line.lstrip("-")):
            arguments += environment.get(word[1:], "").split() if word.startswith("$") else [word]
        return arguments, environment

    def start(self):
        if self.state[1] in ("running", "start-pre"):
            return
        self._job += 1
        self.invocation = uuid.UUID(int=self.machine.new_pid()).hex
        for folder in self.all("ConfigurationDirectory"):
            self.disk.make_folder(f"/etc/{folder}")
        self._run([*self.all("ExecStartPre"), self.last("ExecStart")])

    def _run(self, lines):
        def exited(status):
            self.process = None
            if lines[1:] and (status == 0 or lines[0].startswith("-")):
                self._run(lines[1:])
            elif self.last("Restart") == "always" or (status and self.last("Restart") == "on-failure"):
                self.state, job = ("activating", "auto-restart"), self._job
                self.clock.after(float(self.last("RestartSec", "0.1").rstrip("s")), lambda: self._again(job))
            else:
                self.state = ("failed", "failed") if status else ("inactive", "dead")

        self.state = ("activating", "start-pre") if lines[1:] else ("active", "running")
        self.started = self.clock.uptime
        self.process = self.machine.spawn(self, *self._command(lines[0]), exited)

    def _again(self, job):
        if job == self._job:
            self.restarts += 1
            self.start()

    def stop(self):
        self._job += 1
        process, self.process, self.state = self.process, None, ("inactive", "dead")
        if process:
            process.end()

    def say(self, line):
        self.log.append((self.clock.time(), line))

    def show(self, name):
        """The values of a property: systemctl prints a line for each."""
        if name in ("ExecStart", "ExecStartEx", "ExecStartPre", "ExecStartPreEx"):
            return [self._show_command(line, name) for line in self.all(name.removesuffix("Ex"))]
        if name == "EnvironmentFiles":
            optional = {True: "yes", False: "no"}
            return [f"{x.lstrip('-')} (ignore_errors={optional[x[0] == '-']})" for x in self.all("EnvironmentFile")]
        if name == "NeedDaemonReload":
            return ["yes" if self._files() != self.files else "no"]
        if name == "Environment":
            return [" ".join(f'"{each}"' if " " in each else each for each in self._assignments())]
        if name in ("Restart", "Slice", "Type", "WorkingDirectory", "UnsetEnvironment", "PassEnvironment", "KillMode"):
            return [self.last(name, {"Restart": "no", "Slice": "system.slice", "Type": "simple"}.get(name, ""))]
        pid = self.process.pid if self.state[1] == "running" else 0
        plain = {
            "Id": self.name,
            "LoadState": "loaded" if self.files else "not-found",
            "ActiveState": self.state[0],
            "SubState": self.state[1],
            "MainPID": pid,
            "ExecMainPID": pid,
            "NRestarts": self.restarts,
            "InvocationID": self.invocation,
            "FragmentPath": next(iter(self.files), ""),
            "DropInPaths": " ".join(list(self.files)[1:]),
            "ControlGroup": self.cgroup if self.process else "",
            "ExecMainStartTimestampMonotonic": int(self.started * 1e6),
            "ActiveEnterTimestampMonotonic": int(self.started * 1e6),
        }
        assert name in plain, f"the stand-in for systemd lacks the property {name}"
        return [plain[name]]

    @property
    def cgroup(self):
        return f"/{self.last('Slice', 'system.slice')}/{self.name}"

    def _show_command(self, line, name):
        words = self._words(line.lstrip("-"))
        flags = "flags=" if name.endswith("Ex") else f"ignore_errors={'yes' if line[0] == '-' else 'no'}"
        since = time.strftime("%a %F %T UTC", time.gmtime(BOOTED + self.started))
        ending = f"start_time=[{since}] ; stop_time=[n/a] ; pid=0 ; code=(null) ; status=0/0"
        return f"{{ path={words[0]} ; argv[]={' '.join(words)} ; {flags} ; {ending} }}"


class Systemd:
    def __init__(self, machine):
        self.machine, self.units = machine, {}

    def unit(self, name):
        """systemd forgets a unit that is inactive and that nothing refers to, and so reads it afresh."""
        name = name if "." in name else f"{name}.service"
        if name not in self.units:
            self.units[name] = Unit(name, self.machine)
        elif self.units[name].state[0] == "inactive" and name != "kubelet.service":
            self.units[name].load()
        return self.units[name]

    def systemctl(self, *arguments):
        """The exit status and the output."""
        words = " ".join(arguments).replace("-p ", "--property=").replace("--property ", "--property=").split()
        options = [word for word in words if word.startswith("-")]
        verb, *names = (word for word in words if not word.startswith("-"))
        units = [self.unit(name) for name in names]
        if verb == "show":
            wanted = [name for each in options if each.startswith("--property=") for name in each[11:].split(",")]
            form = "{1}\n" if "--value" in options else "{0}={1}\n"
            blocks = ("".join(form.format(name, x) for name in wanted for x in unit.show(name)) for unit in units)
            return 0, "\n".join(blocks)
        if verb == "show-environment":
            return 0, "".join(f"{name}={value}\n" for name, value in ENVIRONMENT.items())
        if verb == "is-active":
            return 0 if units[0].state[0] == "active" else 3, units[0].state[0] + "\n"
        if verb == "daemon-reload":
            for unit in self.units.values():
                unit.load()
            self.machine.clock.spend(0.05)
        for unit in units:
            if not unit.files and (unit.state[0] == "inactive" or "start" in verb):
                return 5, f"Failed to {verb} {unit.name}: Unit {unit.name} not found."
            self._act(verb, unit, wait="--no-block" not in options)
            if "start" in verb and unit.last("Type") == "notify" and self.machine.denies_python:
                return 1, f"Job for {unit.name} failed because the control process exited with error code."
        return 0, ""

    def _act(self, verb, unit, wait):
        assert verb in ("start", "stop", "restart", "try-restart", "kill", "reset-failed"), f"no stand-in for {verb}"
        if verb == "reset-failed" and unit.state[0] == "failed":
            unit.state = "inactive", "dead"
        if verb == "kill" and unit.process:
            unit.process.exit(143)
        if verb == "try-restart" and unit.state[0] != "active":
            return
        if verb == "stop" or verb.endswith("restart"):
            unit.stop()
        if verb.endswith("start"):
            self.machine.clock.spend(0.05)
            unit.start()
            while wait and unit.state[1] == "start-pre":
                self.machine.clock.spend(0.1)

    def journalctl(self, *arguments):
        options = dict(each.partition("=")[::2] for each in arguments)
        since = float(options.get("--since", "@0")[1:])
        return 0, "".join(f"{line}\n" for moment, line in self.unit(options["--unit"]).log if moment >= since)
