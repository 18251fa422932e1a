"""The specifiers of a unit file, such as %H, as the system's service manager expands them."""

from __future__ import annotations

import os
import re
import socket

from . import files

#: Those whose value can change while the unit's files stay the same.
HOST_NAMES = re.compile(r"%[Hlq]")

_FIXED = {
    "%": "%",
    "C": "/var/cache",
    "D": "/usr/share",
    "E": "/etc",
    "L": "/var/log",
    "S": "/var/lib",
    "T": "/tmp",
    "V": "/var/tmp",
    "t": "/run",
    "h": "/root",
    **dict.fromkeys("gu", "root"),
    **dict.fromkeys("GU", "0"),
}
_OS_RELEASE = {"A": "IMAGE_VERSION", "B": "BUILD_ID", "M": "IMAGE_ID", "o": "ID", "w": "VERSION_ID", "W": "VARIANT_ID"}
_IDS = {"m": "/etc/machine-id", "b": "/proc/sys/kernel/random/boot_id"}
_ARCHITECTURES = {"x86_64": "x86-64", "aarch64": "arm64", "ppc64le": "ppc64-le"}


def expand(text: str, unit: str, fragment: str) -> str:
    """`unit` is the unit's full name and `fragment` its main file. An unknown specifier stays as it is."""

    def replace(match: re.Match[str]) -> str:
        known = {**_FIXED, **_of_unit(unit, fragment)}
        value = known[match[1]] if match[1] in known else _of_host(match[1])
        return match[0] if value is None else value

    return re.sub(r"%(.)", replace, text)


def _of_unit(unit: str, fragment: str) -> dict[str, str]:
    stem = unit.rpartition(".")[0]
    prefix, _separator, instance = stem.partition("@")
    escaped = {"p": prefix, "i": instance, "j": prefix.rpartition("-")[2]}
    return {
        **escaped,
        **{letter.upper(): _unescaped(part) for letter, part in escaped.items()},
        "n": unit,
        "N": stem,
        "f": "/" + _unescaped(instance or prefix),
        "d": f"/run/credentials/{unit}",
        "y": fragment,
        "Y": os.path.dirname(fragment),
    }


def _unescaped(part: str) -> str:
    return re.sub(r"\\x([0-9a-f]{2})", lambda match: chr(int(match[1], 16)), part.replace("-", "/"))


def _of_host(letter: str) -> str | None:
    if letter in _IDS:
        return files.read_text(_IDS[letter]).strip().replace("-", "")
    if letter in _OS_RELEASE:
        return _assigned("/etc/os-release", _OS_RELEASE[letter])
    host, system = socket.gethostname(), os.uname()
    short = host.partition(".")[0]
    if letter == "q":
        return _assigned("/etc/machine-info", "PRETTY_HOSTNAME") or short
    architecture = _ARCHITECTURES.get(system.machine, system.machine)
    return {"H": host, "l": short, "v": system.release, "a": architecture}.get(letter)


def _assigned(path: str, name: str) -> str:
    found = re.search(rf"^{name}=(.*)", files.read_text(path), re.MULTILINE)
    return found[1].strip("\"'") if found else ""
