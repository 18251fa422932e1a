"""Entries of an argument spec that have a real type, and still take a value as people type it.

Ansible's own conversions would refuse an empty survey answer, split a selector or JSON text at its commas, and turn
any value at all into text. So each entry here reads its value first, and Ansible sees only the result.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ._values import lenient

#: From a value and its option's name to a value of the entry's type, or None for "not given".
Reader = Callable[[Any, str], Any]


class Option(dict[str, Any]):
    """An entry of an argument spec, with the reader of its values."""

    def __init__(self, read: Reader, **entry: Any) -> None:
        super().__init__(entry)
        self.read = read


def read_arguments(arguments: Mapping[str, Any], spec: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in their types. One that is null or blank is left out, so that its default applies."""
    found = dict(arguments)
    for name, value in arguments.items():
        if isinstance(option := spec.get(name), Option):
            found[name] = None if lenient.is_blank(value) else option.read(value, name)
            if found[name] is None:
                del found[name]
    return found


def text(**entry: Any) -> Option:
    """One value that may have a unit, such as a time or a quantity."""
    return Option(lenient.text, type="str", **entry)


def integer(**entry: Any) -> Option:
    return Option(lenient.integer, type="int", **entry)


def boolean(**entry: Any) -> Option:
    return Option(lenient.boolean, type="bool", **entry)


def mapping() -> Option:
    return Option(lenient.mapping, type="dict")


def names() -> Option:
    return Option(lenient.string_list, type="list", elements="str")


def one_of(choices: Collection[str], **entry: Any) -> Option:
    return Option(lambda value, name: lenient.choice(value, name, choices), type="str", choices=list(choices), **entry)


def some_of(choices: Collection[str], **entry: Any) -> Option:
    """A list of codes, such as the guards in `allow`."""
    return Option(
        lambda value, name: lenient.codes(value, name, choices),
        type="list",
        elements="str",
        choices=list(choices),
        **entry,
    )
