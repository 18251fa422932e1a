"""The start of the period, as people type it."""

from __future__ import annotations

import re

from ..._values import lenient
from ..._values.errors import EvictionError
from ..._values.timestamps import epoch_seconds

DEFAULT = "24h"
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?")


def start_of(given: object, option: str, now: float) -> float:
    """Read a length of time before now, or a moment, which is in UTC unless it names an offset."""
    written = DEFAULT if lenient.is_blank(given) else lenient.text(given, option)
    if moment := _MOMENT.fullmatch(written):
        day, clock, hours, minutes = moment.groups()
        try:
            start = epoch_seconds(f"{day}T{clock or '00:00'}{hours or '+00'}:{minutes or '00'}")
        except ValueError as error:
            raise lenient.invalid(option, given, f"is no date: {error}") from None
    else:
        try:
            start = now - lenient.seconds(written, option)
        except EvictionError:
            problem = "is neither a length of time, such as 12h or 7d, nor a moment, such as 2030-01-31 22:00"
            raise lenient.invalid(option, given, problem) from None
    if start >= now:
        raise lenient.invalid(option, given, "is not in the past; write a length such as 12h, or a moment in UTC")
    return max(start, 0)
