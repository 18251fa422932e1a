"""The flags of a Go program in a container's `command` and `args`: reading them, and changing one in place."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from .errors import EvictionError
from .go_flags import Flag, go_boolean, go_integer, is_flag, scan

GATES = "feature-gates"


class CommandLine:
    """Edits go straight into the container that was passed in, and leave every other word as it was.

    `switches` are the program's boolean flags, which never take the next word as their value.
    With `stops_at_operand`, as in Go's own flag package, whatever follows the first plain word is not a flag.
    """

    def __init__(
        self, container: dict[str, Any], program: str, switches: Collection[str] = (), stops_at_operand: bool = False
    ) -> None:
        self._container = container
        self._program = program
        self._switches = switches
        self._stops_at_operand = stops_at_operand
        self._first = _first_argument(container, program)

    def values(self, name: str) -> list[str]:
        """Every value that the flag is given, in order."""
        return [self._expanded(flag) for flag in self._named(name)]

    def value(self, name: str) -> str | None:
        """The value that counts, which is the last."""
        found = self._named(name)
        return self._expanded(found[-1]) if found else None

    def switch(self, name: str, default: bool) -> bool:
        value = self.value(name)
        return default if value is None else self._boolean(name, value)

    def integer(self, name: str, default: int) -> int:
        value = self.value(name)
        if value is None:
            return default
        number = go_integer(value)
        if number is None:
            raise self._unreadable(f"gives {name} the value {value!r}, which is not a whole number")
        return number

    def gates(self) -> dict[str, bool]:
        """The feature gates that are spelled out. Repeated flags merge."""
        entries = (entry.partition("=") for value in self.values(GATES) for entry in value.split(",") if entry)
        return {name.strip(): self._boolean(name.strip(), value.strip()) for name, _separator, value in entries}

    def set(self, name: str, value: str | None) -> None:
        """Give a flag a value where it already stands, or add it. None removes it."""
        found = self._named(name)
        if value is None:
            for flag in reversed(found):
                self._splice(flag.start, flag.end, [])
        elif found:
            self._rewrite(found[-1], value)
        else:
            end = max((flag.end for flag in self._flags()), default=self._first)
            self._splice(end, end, [f"--{name}={value}"])

    def set_gate(self, name: str, enabled: bool | None) -> None:
        """Merge one gate into the existing list. None takes it out."""
        setting = [] if enabled is None else [f"{name}={str(enabled).lower()}"]
        flags = self._named(GATES)
        if not flags and setting:
            self.set(GATES, setting[0])
        listed = any(_gate_name(entry) == name for flag in flags for entry in flag.value.split(","))
        for flag in reversed(flags):
            old = flag.value.split(",")
            new = [kept for entry in old for kept in (setting if _gate_name(entry) == name else [entry])]
            if not listed and flag is flags[-1]:
                new = [entry for entry in new if entry] + setting
            if not new:
                self._splice(flag.start, flag.end, [])
            elif new != old:
                self._rewrite(flag, ",".join(new))

    def _named(self, name: str) -> list[Flag]:
        return [flag for flag in self._flags() if flag.name == name]

    def _flags(self) -> Iterator[Flag]:
        for flag in scan(words_of(self._container)[self._first :], self._switches):
            if flag.name:
                yield replace(flag, start=flag.start + self._first, end=flag.end + self._first)
            elif self._stops_at_operand or flag.value == "--":
                return

    def _rewrite(self, flag: Flag, value: str) -> None:
        if flag.end - flag.start == 2:
            self._splice(flag.end - 1, flag.end, [value])
        else:
            self._splice(flag.start, flag.end, [f"{flag.dashes}{flag.name}={value}"])

    def _splice(self, start: int, end: int, new: list[str]) -> None:
        """Replace words, counted across both lists. A word added at the seam goes where the flags already are."""
        command, args = list(self._container.get("command") or ()), list(self._container.get("args") or ())
        seam = len(command)
        if start < seam or (start == seam > self._first and not args):
            command[start:end] = new
            del args[: max(0, end - seam)]
        else:
            args[start - seam : end - seam] = new
        for key, words in (("command", command), ("args", args)):
            if words:
                self._container[key] = words
            else:
                self._container.pop(key, None)

    def _expanded(self, flag: Flag) -> str:
        """The value with `$(NAME)` filled in, as the kubelet will."""
        known = {entry["name"]: entry.get("value") for entry in self._container.get("env") or ()}

        def lookup(match: re.Match[str]) -> str:
            value: str | None = known.get(match[1])
            if value is None:
                raise self._unreadable(f"takes {flag.name} from the variable {match[1]}, which has no literal value")
            return value

        return re.sub(r"\$\(([^)]+)\)", lookup, flag.value)

    def _boolean(self, name: str, value: str) -> bool:
        meant = go_boolean(value)
        if meant is None:
            raise self._unreadable(f"gives {name} the value {value!r}, which is neither true nor false")
        return meant

    def _unreadable(self, problem: str) -> EvictionError:
        return EvictionError("unreadable_command", f"The command line of {self._program} {problem}. Correct it first.")


def words_of(container: Mapping[str, Any]) -> list[str]:
    """The whole command line of a container."""
    return [*(container.get("command") or ()), *(container.get("args") or ())]


def _first_argument(container: Mapping[str, Any], program: str) -> int:
    """Where the program's own arguments start: after its name, or at once if the image's entrypoint names it."""
    words = words_of(container)
    for index, word in enumerate(words):
        if is_flag(word):
            if re.fullmatch(r"-[a-z]*c", word) and index and words[index - 1].endswith("sh"):
                raise EvictionError(
                    "unreadable_command",
                    f"Container {container.get('name')} starts {program} from a shell script, whose flags cannot be "
                    "told apart safely. List the program and its flags in `command` and `args`.",
                )
            break
        if word.rpartition("/")[2] == program:
            return index + 1
    if "--" in words[:-1] and words[words.index("--") + 1].rpartition("/")[2] == program:
        return words.index("--") + 2
    return 1 if container.get("command") else 0


def _gate_name(entry: str) -> str:
    return entry.partition("=")[0].strip()


def find_container(pod_spec: Mapping[str, Any], program: str, owner: str) -> dict[str, Any]:
    """The container that runs a program: by its name, else by its command, else the only one."""
    containers: list[dict[str, Any]] = pod_spec["containers"]
    named = [each for each in containers if each["name"] == program]
    running = [each for each in containers if any(word.rpartition("/")[2] == program for word in words_of(each)[:3])]
    for candidates in (named, running, containers):
        if len(candidates) == 1:
            return candidates[0]
    names = ", ".join(each["name"] for each in containers)
    raise EvictionError("container_not_found", f"{owner} has no container that is clearly {program}; it has {names}.")
