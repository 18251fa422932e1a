"""What systemd will run at a service's next start, and the file that each argument and variable comes from.

systemd reports only what it has loaded. The files are read too, since they may be ahead of that, a change reloads
them, and this collection's own drop-in hides the ExecStart beneath it.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from . import files, specifiers, systemd
from .kubelet_facts import own_unit_file

#: In falling precedence.
UNIT_FOLDERS = (
    "/etc/systemd/system.control",
    "/run/systemd/system.control",
    *(f"{root}/systemd/system" for root in ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")),
)
MANAGER = "systemd's own environment"

_PROGRAM_FOLDERS = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "s": " ", "t": "\t", "v": "\v"}
_QUOTED = r""""(?:[^"\\]|\\.)*"|'[^']*'"""
_WORD = re.compile(rf"(?:{_QUOTED}|\\.|\S)+", re.DOTALL)
_PIECE = re.compile(rf"{_QUOTED}|\\x[0-9a-fA-F]{{2}}|\\.", re.DOTALL)
_ASSIGNMENT = re.compile(
    rf"^[ \t]*(?:[#;].*|(\w+)[ \t]*=[ \t]*((?:(?:{_QUOTED})[ \t]*)*)((?:\\\n|.)*)|.*)$".replace(r"\\.", r"\\[\s\S]"),
    re.MULTILINE | re.ASCII,
)


@dataclass
class Service:
    """A [Service] section with its specifiers expanded, but not yet its variables. Two are equal if they act alike."""

    words: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    environment_files: list[str] = field(default_factory=list)  # an optional one starts with "-"
    unset: list[str] = field(default_factory=list)
    line: str = field(default="", compare=False)
    origin: str = field(default="", compare=False)
    origins: dict[str, str] = field(default_factory=dict, compare=False)
    directory: str = field(default="/", compare=False)


@dataclass(frozen=True)
class Command:
    line: str  # ExecStart as written
    words: list[tuple[str, str]]  # the program and each expanded argument, with its file
    environment: dict[str, tuple[str, str]]  # each variable's value, with its file
    used: set[str]  # the variables that the arguments are made from
    directory: str
    read: list[str]  # every file that was consulted
    missing: list[str]  # environment files without which systemd starts nothing
    unloaded: bool = False  # the files say something else than systemd has loaded

    @property
    def program(self) -> str:
        return self.words[0][0] if self.words else ""


def next_start(unit: Mapping[str, str], changed_at: Callable[[str], float]) -> Command:
    """The command after a reload, less what this collection added. `unit` is from `systemd.show`."""
    paths = [path for path in unit_files(unit) if path != own_unit_file(unit["Id"])]
    service = written(paths, unit["Id"])
    loaded = _loaded(unit, service)
    unloaded = loaded != service
    if unloaded and unit["NeedDaemonReload"] != "yes" and _has_loaded(paths, changed_at):
        service, unloaded = loaded, False
    inherited = dict(_pairs(split(systemd.environment().replace("=$'", "='"))))
    return replace(command(service, paths, inherited), unloaded=unloaded)


def _has_loaded(paths: Sequence[str], changed_at: Callable[[str], float]) -> bool:
    """Whether a reload would change nothing. NeedDaemonReload misses a new host name, and an edit that keeps mtime."""
    loaded_at = systemd.loaded_at()
    return all(
        max(changed_at(path), changed_at(os.path.dirname(path))) <= loaded_at
        and not specifiers.HOST_NAMES.search(files.read_text(path))
        for path in paths
    )


def drop_in_folders(name: str) -> list[str]:
    """Where drop-ins of a unit can lie: under its name, its template, each prefix up to a dash, and its type."""
    stem = name.removesuffix(".service")
    prefixes = [stem[: dash.end()] for dash in re.finditer("-", stem.partition("@")[0])]
    stems = dict.fromkeys((stem, re.sub("@.*", "@", stem), *reversed(prefixes)))
    return [
        *(f"{root}/{each}.service.d" for root in UNIT_FOLDERS for each in stems),
        *(f"{root}/service.d" for root in UNIT_FOLDERS),
    ]


def unit_files(unit: Mapping[str, str]) -> list[str]:
    """The unit's file and its drop-ins as they are on disk."""
    found = [path for folder in drop_in_folders(unit["Id"]) for path in glob.glob(glob.escape(folder) + "/*.conf")]
    by_name: dict[str, str] = {}
    for path in (*found, *unit["DropInPaths"].split()):
        by_name.setdefault(os.path.basename(path), path)
    loaded = unit["FragmentPath"]
    copies = (f"{root}/{os.path.basename(loaded)}" for root in UNIT_FOLDERS if loaded.startswith(UNIT_FOLDERS))
    fragment = next(filter(os.path.exists, copies), loaded)
    return [fragment, *(by_name[name] for name in sorted(by_name))]


def _loaded(unit: Mapping[str, str], service: Service) -> Service:
    """The service as systemd reports it. It joins arguments with spaces, so the files say where each ends."""
    if "Environment" not in unit:
        return service
    shown = re.search(r"argv\[\]=(.*) ; ignore_errors=", unit.get("ExecStart", ""))
    hidden = own_unit_file(unit["Id"]) in unit["DropInPaths"].split() or "@" in _prefix(service.line)
    agrees = hidden or not shown or shown[1] == " ".join(service.words)
    listed = re.findall(r"^(.*) \(ignore_errors=(\w+)\)$", unit.get("EnvironmentFiles", ""), re.MULTILINE)
    return replace(
        service,
        words=shown[1].split() if shown and not agrees else service.words,
        variables=dict(_pairs(split(unit["Environment"]))),
        environment_files=[("-" if optional == "yes" else "") + path for path, optional in listed],
        unset=split(unit.get("UnsetEnvironment", "")),
    )


def written(paths: Sequence[str], name: str) -> Service:
    """Read a service from its files, in the order in which they apply. An empty value clears a list."""
    service = Service()
    for path in paths:
        for key, value in _service_settings(files.read_text(path)):
            words = [specifiers.expand(word, name, paths[0]) for word in split(value)]
            whole = specifiers.expand(value, name, paths[0])
            if key == "ExecStart":
                service.line, service.origin = value, path
                service.words = [words[0].removeprefix(_prefix(value)), *words[1:]] if words else []
            elif key == "Environment":
                service.variables = {**service.variables, **dict(_pairs(words))} if value else {}
                service.origins.update({variable: path for variable, _value in _pairs(words)})
            elif key == "EnvironmentFile":
                service.environment_files = [*service.environment_files, whole] if value else []
            elif key == "UnsetEnvironment":
                service.unset = [*service.unset, *words] if value else []
            elif key == "WorkingDirectory":
                service.directory = whole.lstrip("-").replace("~", "/root") or "/"
    return service


def command(service: Service, paths: Sequence[str], inherited: Mapping[str, str]) -> Command:
    """Read the environment files and fill in the variables, as systemd does at each start."""
    variables = {name: (value, MANAGER) for name, value in inherited.items()}
    variables.update({name: (value, service.origins.get(name, paths[0])) for name, value in service.variables.items()})
    read, missing = list(paths), []
    for entry in service.environment_files:
        found = sorted(glob.glob(entry.removeprefix("-")))
        read += found or [entry.removeprefix("-")]
        missing += [] if found or entry.startswith("-") else [entry]
        for path in found:
            variables.update({name: (text, path) for name, text in environment(files.read_text(path)).items()})
    variables = {name: held for name, held in variables.items() if not {name, f"{name}={held[0]}"} & {*service.unset}}

    prefix = _prefix(service.line)
    arguments = service.words[2 if "@" in prefix else 1 :]
    words = [(_program(word), service.origin) for word in service.words[:1]]
    for word in arguments:
        words += [(word, service.origin)] if ":" in prefix else _expand(word, service.origin, variables)
    used = set(re.findall(r"\$\{?(\w+)", " ".join(arguments)))
    return Command(service.line, words, variables, used, service.directory, read, missing)


def _prefix(line: str) -> str:
    """The characters before the program, which say how it is run."""
    return line[: len(line) - len(line.lstrip("-+!:@"))]


def _program(word: str) -> str:
    return next(filter(os.path.exists, (os.path.join(folder, word) for folder in _PROGRAM_FOLDERS)), word)


def _pairs(words: Sequence[str]) -> list[tuple[str, str]]:
    return [word.partition("=")[::2] for word in words if re.match(r"[A-Za-z_]\w*=", word)]


def _service_settings(text: str) -> Iterator[tuple[str, str]]:
    lines = [line for line in text.lstrip("\ufeff").splitlines() if not line.lstrip().startswith(("#", ";"))]
    section = ""
    for line in "\n".join(lines).replace("\\\n", " ").splitlines():
        key, equals, value = (part.strip() for part in line.partition("="))
        if not equals:
            section = key if key.startswith("[") else section
        elif section == "[Service]":
            yield key, value


def environment(text: str) -> dict[str, str]:
    """The variables of an EnvironmentFile. Quotes count only at the start of a value."""
    found = {}
    for name, quoted, bare in _ASSIGNMENT.findall(re.sub(r"\r\n?", "\n", text)):
        if name:
            parts = [
                part[1:-1] if part[0] == "'" else re.sub(r'\\(?:\n|(["\\`$]))', r"\1", part[1:-1])
                for part in re.findall(_QUOTED, quoted, re.DOTALL)
            ]
            found[name] = "".join(parts) + re.sub(r"\\(?:\n|(.))", r"\1", bare).strip()
    return found


def split(text: str) -> list[str]:
    """Split into words as systemd does, removing quotes and escapes."""
    return [_PIECE.sub(_unescaped, word) for word in _WORD.findall(text)]


def _unescaped(match: re.Match[str]) -> str:
    piece = match[0]
    if piece[0] == "\\":
        return chr(int(piece[2:], 16)) if len(piece) == 4 else _ESCAPES.get(piece[1], piece[1])
    return piece[1:-1] if piece[0] == "'" else re.sub(r"\\x[0-9a-fA-F]{2}|\\.", _unescaped, piece[1:-1])


def _expand(word: str, origin: str, variables: Mapping[str, tuple[str, str]]) -> list[tuple[str, str]]:
    """A lone $NAME becomes any number of words; ${NAME} stays within its word."""
    if re.fullmatch(r"\$\w+", word):
        value, path = variables.get(word[1:], ("", origin))
        return [(each, path) for each in split(value)]
    expanded = re.sub(
        r"\$\$|\$\{(\w+)\}", lambda match: variables.get(match[1], ("", ""))[0] if match[1] else match[0][0], word
    )
    return [(expanded, origin)]
