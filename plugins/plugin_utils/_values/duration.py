"""Go durations (``1m30s``), which is how Kubernetes components take and print times."""

from __future__ import annotations

import re
from fractions import Fraction

from .errors import EvictionError
from .quantity import INT64_MAX

_SECOND = 10**9
_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "\N{MICRO SIGN}s": 10**3,
    "\N{GREEK SMALL LETTER MU}s": 10**3,
    "ms": 10**6,
    "s": _SECOND,
    "m": 60 * _SECOND,
    "h": 3600 * _SECOND,
}
_TERM = re.compile(r"([0-9]{0,100})(?:\.([0-9]{0,100}))?([^0-9.]+)")


def parse_duration(text: str) -> Fraction:
    """Return the seconds in a Go duration. Strict: ``90``, ``1d`` and ``5 s`` are refused, as Go does."""
    negative = text.startswith("-")
    body = text[1:] if text.startswith(("+", "-")) else text
    if body == "0":
        return Fraction(0)
    total = position = 0
    while position < len(body) or not body:
        term = _TERM.match(body, position)
        if term is None or term[3] not in _NANOSECONDS or not (term[1] or term[2]):
            raise EvictionError(
                "invalid_duration", f"{text!r:.80} is not a duration; write a number and a unit, such as 90s or 1m30s"
            )
        whole, decimals, unit = term.groups("")
        total += int(whole + decimals) * _NANOSECONDS[unit] // 10 ** len(decimals)
        position = term.end()
    if total > INT64_MAX + negative:
        raise EvictionError("invalid_duration", f"{text!r:.80} is longer than the 292 years a duration can hold")
    return Fraction(-total if negative else total, _SECOND)


def format_duration(seconds: Fraction | float) -> str:
    """Write seconds the way Go prints them, and so /configz: 300 becomes ``5m0s``."""
    total = round(abs(Fraction(seconds)) * _SECOND)
    sign = "-" if seconds < 0 and total else ""
    if 0 < total < _SECOND:
        unit = "ns" if total < 10**3 else "\N{MICRO SIGN}s" if total < 10**6 else "ms"
        return sign + _decimal(total, _NANOSECONDS[unit]) + unit
    minutes, rest = divmod(total, 60 * _SECOND)
    hours, minutes = divmod(minutes, 60)
    leading = f"{hours}h{minutes}m" if hours else f"{minutes}m" if minutes else ""
    return f"{sign}{leading}{_decimal(rest, _SECOND)}s"


def _decimal(count: int, unit: int) -> str:
    whole, rest = divmod(count, unit)
    return f"{whole}.{str(unit + rest)[1:]}".rstrip("0").rstrip(".")
