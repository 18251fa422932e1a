"""Command lines and literals as Go programs read them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

_FLAG = re.compile(r"(--?)([^-=][^=]*)(?:=(.*))?", re.DOTALL)
_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "TRUE", "True"), True),
    **dict.fromkeys(("0", "f", "F", "false", "FALSE", "False"), False),
}


@dataclass(frozen=True)
class Flag:
    """One occurrence, covering the words from `start` up to `end`. A word that is no flag has no dashes and no name."""

    dashes: str
    name: str
    given: str | None  # None for a flag that stands alone
    start: int
    end: int

    @property
    def value(self) -> str:
        return "true" if self.given is None else self.given

    @property
    def spelling(self) -> str:
        """With its dashes, and as Kubernetes' programs see it: they take ``_`` for ``-``."""
        return self.dashes + self.name.replace("_", "-")


def is_flag(word: str) -> bool:
    return bool(_FLAG.fullmatch(word))


def scan(words: Sequence[str], switches: Collection[str] = (), valued: Collection[str] = ()) -> Iterator[Flag]:
    """Read ``--name=value`` and ``--name value``.

    `switches` never take the next word and `valued` flags always do; both are names without dashes. Any other flag
    takes it unless it looks like a flag itself.
    """
    index = 0
    while index < len(words):
        start, match = index, _FLAG.fullmatch(words[index])
        index += 1
        dashes, name, value = match.groups() if match else ("", "", words[start])
        known = name.replace("_", "-")
        following = "".join(words[index : index + 1])
        takes = known in valued or not following.startswith("-") or following[1:2].isdigit()
        if value is None and known not in switches and index < len(words) and takes:
            value, index = following, index + 1
        yield Flag(dashes, name, value, start, index)


def flag_values(words: Sequence[str], *spellings: str) -> list[str]:
    """Every value that a flag is given, under any of its spellings."""
    return [
        flag.given or ""
        for flag in scan(words, valued=[each.lstrip("-") for each in spellings])
        if flag.spelling in spellings
    ]


def flag_value(words: Sequence[str], *spellings: str) -> str | None:
    """The value that counts, which is the last."""
    return ["", *flag_values(words, *spellings)][-1] or None


def go_boolean(text: str) -> bool | None:
    """None if Go takes it for neither true nor false."""
    return _BOOLEANS.get(text)


def go_integer(text: str) -> int | None:
    """Read an integer literal as Go does, where ``0x10`` is 16 and ``010`` is 8; None if it is not one."""
    match = re.fullmatch(r"([+-]?)([0-9][0-9A-Za-z_]{0,99})", text)
    if match is None:
        return None
    try:
        return int(match[1] + re.sub(r"^0(?=[0-9_])", "0o", match[2]), 0)
    except ValueError:
        return None
