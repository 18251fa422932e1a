"""The two kinds of users' files that may have to be edited in place. Each reads and sets whole fields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Protocol

from .._values.errors import EvictionError
from .._yaml.editor import set_keys
from .._yaml.reader import load_document
from .model.fields import FIELDS, render_flag
from .model.flags import parse_flags


class Editor(Protocol):
    def read(self, text: str, path: str) -> dict[str, Any]: ...

    def write(self, text: str, fields: Mapping[str, Any], path: str) -> str:
        """Set each field, or remove it where the value is None, and leave all else as it is."""


class ConfigFile:
    """A KubeletConfiguration in YAML or JSON."""

    def read(self, text: str, path: str) -> dict[str, Any]:
        return load_document(text, path)

    def write(self, text: str, fields: Mapping[str, Any], path: str) -> str:
        return set_keys(text, fields, path) if fields else text


class ArgumentsFile:
    """A file of flags, as kubelite reads it. Shell scripts read it too, so values are quoted."""

    @staticmethod
    def words(text: str) -> list[str]:
        """Each line loses all its quotes, and is then cut at every space."""
        lines = [line.strip() for line in text.removeprefix("\ufeff").splitlines()]
        return [word for line in lines if line and line[0] != "#" for word in re.sub("[\"']", "", line).split()]

    def read(self, text: str, path: str) -> dict[str, Any]:
        return parse_flags(self.words(text)).values

    def write(self, text: str, fields: Mapping[str, Any], path: str) -> str:
        ending = "\r\n" if "\r\n" in text else "\n"
        lines = text.splitlines(keepends=True)
        for field, value in fields.items():
            flag = FIELDS[field].flag
            places = [n for n, line in enumerate(lines) if re.match(rf"\s*{flag}(=|\s|$)", line)]
            if any(len(self.words(lines[n])) != (1 if f"{flag}=" in lines[n] else 2) for n in places):
                raise EvictionError("unsupported_layout", f"{flag} in {path} must stand on a line of its own.")
            new = [] if value is None else ['{}="{}"'.format(*render_flag(field, value).split("=", 1)) + ending]
            if new and not places and lines and not lines[-1].endswith("\n"):
                lines[-1] += ending
            first = places[0] if places else len(lines)
            lines = [*lines[:first], *new, *(line for n, line in enumerate(lines) if n > first and n not in places)]
        return "".join(lines)


EDITORS: dict[str, Editor] = {"config_file": ConfigFile(), "arguments_file": ArgumentsFile()}
