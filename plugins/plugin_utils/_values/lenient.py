"""Values as people and AWX surveys type them, turned into one canonical form.

A form is accepted when it has one meaning; otherwise the error says what to write.
Every function takes the option's name, for that message, and fails with ``invalid_value``.
"""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .duration import format_duration, parse_duration
from .errors import EvictionError
from .quantity import INT64_MAX, format_bytes, parse_quantity

_NUMBER = r"[0-9]{1,30}(?:[.,][0-9]{1,30})?|\.[0-9]{1,30}"
_AMOUNT = re.compile(rf"\+?({_NUMBER})\s*([A-Za-z]*|[eE]\+?[0-9]{{1,2}})")
_TIME_TERM = re.compile(rf"({_NUMBER})\s*([^\W\d]+)\s*")
_TIME_UNITS = {
    **dict.fromkeys(("ns",), Fraction(1, 10**9)),
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"), Fraction(1, 10**6)),
    **dict.fromkeys(("ms",), Fraction(1, 1000)),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), Fraction(1)),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), Fraction(60)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), Fraction(3600)),
    **dict.fromkeys(("d", "day", "days"), Fraction(86400)),
    **dict.fromkeys(("w", "week", "weeks"), Fraction(7 * 86400)),
}
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "off", "n", "f", "0"), False),
}
# A comma between two digits is a decimal comma ("2,5%"), not a separator.
# Spaces separate only where a whole value is followed by the next key and its sign.
_PAIR_SEPARATOR = re.compile(r"[\r\n;]|(?<![0-9]),|,(?![0-9])|(?<=[\w%]) +(?=[A-Za-z][\w./-]*[<=])")
_PAIR = re.compile(r"([^<=:\s]+)\s*[<=:]\s*(.*)")


def invalid(option: str, value: object, problem: str) -> EvictionError:
    """Build the error for a value that cannot be used: option, value, then cause and remedy."""
    return EvictionError("invalid_value", f"{option}: {value!r:.120} {problem}")


def is_blank(value: object) -> bool:
    """Tell whether a value means "not given": null, or a survey field left empty."""
    return value is None or (isinstance(value, str) and not value.strip())


def text(value: object, option: str) -> str:
    """Return a single value as text, without the space around it."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        raise invalid(option, value, "must be a single string or number")
    if isinstance(value, float):
        return _plain(Decimal(repr(float(value))))
    return str(value).strip()


def boolean(value: object, option: str) -> bool:
    """Read true/false, yes/no, on/off or 1/0, in any letter case."""
    word = str(value).strip().lower()
    if word not in _BOOLEANS:
        raise invalid(option, value, "is not a boolean; write true or false")
    return _BOOLEANS[word]


def integer(value: object, option: str, minimum: int | None = None, maximum: int | None = None) -> int:
    """Read a whole number, optionally within inclusive bounds."""
    match = re.fullmatch(r"([+-]?[0-9]{1,30})(?:\.0{1,2})?", text(value, option))
    if match is None:
        raise invalid(option, value, "is not a whole number")
    number = int(match[1])
    if minimum is not None and number < minimum:
        raise invalid(option, value, f"must be at least {minimum}")
    if maximum is not None and number > maximum:
        raise invalid(option, value, f"must be at most {maximum}")
    return number


def choice(value: object, option: str, choices: Iterable[str]) -> str:
    """Return the choice that the value spells, whatever its letter case and its ``-`` or ``_``."""
    known = {name.lower().replace("_", "-"): name for name in choices}
    found = known.get(text(value, option).lower().replace("_", "-"))
    if found is None:
        raise invalid(option, value, f"is not one of {', '.join(known.values())}")
    return found


def known_name(written: str, option: str, names: Collection[str], aliases: Mapping[str, str] | None = None) -> str:
    """Return the name that a key spells, in snake_case, camelCase or with hyphens; else suggest the nearest."""

    def bare(name: str) -> str:
        return re.sub(r"[\s_-]", "", name.lower())

    spellings = {bare(spelling): name for spelling, name in (*(aliases or {}).items(), *zip(names, names))}
    if bare(written) in spellings:
        return spellings[bare(written)]
    similar = difflib.get_close_matches(bare(written)[:100], spellings, 1, 0.5)
    hint = f"did you mean {spellings[similar[0]]}? Use" if similar else "use"
    raise invalid(option, written, f"is unknown; {hint} one of {', '.join(names)}")


def seconds(value: object, option: str) -> float:
    """Read a time that is not negative: ``90``, ``90s``, ``1m 30s``, ``1.5 min``, ``2 hours``."""
    return float(_exact_seconds(value, option))


def whole_seconds(value: object, option: str) -> int:
    """Read a time like :func:`seconds`, for a field that holds no fraction of a second."""
    exact = _exact_seconds(value, option)
    if exact.denominator != 1:
        raise invalid(option, value, "must be a whole number of seconds")
    return int(exact)


def duration(value: object, option: str) -> str:
    """Read a time like :func:`seconds` and write it as a Go duration: ``90`` becomes ``90s``."""
    exact = _exact_seconds(value, option)
    for candidate in (text(value, option), text(value, option) + "s"):
        if re.fullmatch(r"(?:[0-9]+(?:ms|[hms]))+", candidate) and parse_duration(candidate) == exact:
            return candidate
    return format_duration(exact)


def _exact_seconds(value: object, option: str) -> Fraction:
    written = text(value, option).lower().removeprefix("+")
    if written.startswith("-"):
        raise invalid(option, value, "must not be negative")
    if re.fullmatch(_NUMBER, written):
        written += "s"
    terms = _TIME_TERM.findall(written)
    if not terms or _TIME_TERM.sub("", written) or any(unit not in _TIME_UNITS for _number, unit in terms):
        raise invalid(option, value, "is not a time; write seconds, or a number and a unit, such as 90, 90s or 1m30s")
    total = sum((Fraction(_number(n, value, option)) * _TIME_UNITS[unit] for n, unit in terms), Fraction(0))
    if total * 10**9 > INT64_MAX:
        raise invalid(option, value, "is longer than the 292 years a duration can hold")
    return total


def quantity(value: object, option: str) -> str:
    """Write an amount of bytes, inodes or processes as a quantity: ``500 MiB`` becomes ``500Mi``."""
    number, unit = _amount(value, option, "500Mi, 2Gi or 1000")
    if unit == "m":
        raise invalid(option, value, f"means {number} thousandths of a byte or unit; write {number}Mi or {number}M")
    spelled = re.fullmatch(r"(?:([kmgtpe])(i?))?(?:b|bytes?)?", unit.lower())
    if spelled is not None:
        prefix, binary = spelled.groups("")
        unit = "k" if (prefix, binary) == ("k", "") else prefix.upper() + binary
    elif not unit[-1].isdigit():
        raise invalid(option, value, f"has the unknown unit {unit!r}; use Ki, Mi, Gi, Ti or k, M, G, T")
    exact = parse_quantity(number + unit)
    if exact >= INT64_MAX:
        raise invalid(option, value, "is too large for Kubernetes to count")
    if exact.denominator != 1 and not unit:
        raise invalid(option, value, "is not a whole number; add a unit such as Gi, or a percent sign")
    return format_bytes(int(exact)) if unit[-1:].isdigit() else number + unit


def byte_count(value: object, option: str) -> int:
    """Read a size like :func:`quantity` and return it in bytes, rounded up."""
    return -(-parse_quantity(quantity(value, option)) // 1)


def byte_rate(value: object, option: str) -> int:
    """Read bytes a second, written as a size with or without ``/s``."""
    amount = re.sub(r"(?i)\s*/\s*s(?:ec(?:ond)?)?$", "", text(value, option))
    if "/" in amount:
        raise invalid(option, value, "must be an amount of memory a second, such as 20Mi")
    return byte_count(amount, option)


def cpu(value: object, option: str) -> str:
    """Write an amount of CPU as a quantity: ``0,5``, ``500 m`` and ``2 cores`` are understood."""
    number, unit = _amount(value, option, "500m or 2")
    if unit.lower() in ("", "cpu", "cpus", "core", "cores"):
        return number
    if unit in ("m", "mcpu", "millicore", "millicores"):
        return number + "m"
    raise invalid(option, value, f"is not an amount of CPU; write {number}m for millicores or {number} for cores")


def percent(value: object, option: str) -> str:
    """Write a percentage from 0 to 100, typed with or without its sign: ``2,5 %`` becomes ``2.5%``."""
    match = re.fullmatch(rf"\+?({_NUMBER})\s*%?", text(value, option))
    number = _number(match[1], value, option) if match else None
    if number is None or Fraction(number) > 100:
        raise invalid(option, value, "is not a percentage from 0% to 100%")
    return number + "%"


def _amount(value: object, option: str, examples: str) -> tuple[str, str]:
    written = text(value, option)
    if written.startswith("-"):
        raise invalid(option, value, "must not be negative")
    match = _AMOUNT.fullmatch(written)
    if match is None:
        raise invalid(option, value, f"is not an amount; write for example {examples}")
    return _number(match[1], value, option), match[2]


def _number(digits: str, value: object, option: str) -> str:
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", digits):
        raise invalid(
            option, value, f"is ambiguous; write {digits.replace(',', '')} or {digits.replace(',', '.')} for {digits}"
        )
    return _plain(Decimal(digits.replace(",", ".")))


def _plain(number: Decimal) -> str:
    digits = format(number, "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def string_list(value: object, option: str) -> list[str]:
    """Read a list, JSON text of one, or text with an item per line or comma. Blank items are dropped."""
    if is_blank(value):
        return []
    if isinstance(value, str):
        written = value.strip()
        if written.startswith("[") and written.endswith("]"):
            written = written[1:-1]
        items = (re.sub(r"^-\s+", "", item.strip()) for item in re.split(r"[,\r\n]", written))
        return [_unquoted(item) for item in items if item]
    values = value if isinstance(value, (list, tuple)) else [value]
    return [text(item, option) for item in values if not is_blank(item)]


def codes(value: object, option: str, known: Collection[str]) -> list[str]:
    """Read a list of codes, such as ``allow``. One that is not known is an error, as a typo would lift nothing."""
    return [choice(code, option, known) for code in string_list(value, option)]


def mapping(value: object, option: str) -> dict[str, Any]:
    """Read a mapping, JSON text of one, or pairs (``a<1,b=2``, or ``a: 1`` per line), also in a list.

    A key given twice with different values is refused, since either could be the one meant.
    """
    result: dict[str, Any] = {}
    for key, item in pairs(value, option):
        if result.setdefault(key, item) != item:
            raise invalid(option, key, f"is given twice, as {result[key]!r} and {item!r}; keep one")
    return result


def pairs(value: object, option: str) -> list[tuple[str, Any]]:
    """Read whatever :func:`mapping` reads, keeping repeated keys for the caller to compare."""
    if is_blank(value):
        return []
    if isinstance(value, Mapping):
        return [(text(key, option), item) for key, item in value.items()]
    if isinstance(value, (list, tuple)) and all(isinstance(item, (str, Mapping)) for item in value):
        return [pair for item in value for pair in pairs(item, option)]
    if not isinstance(value, str):
        raise invalid(option, value, "must be a mapping, or text such as key=value,key=value")
    written = _unquoted(value.removeprefix("\ufeff").strip())
    if written.startswith("[") and written.endswith("]"):
        with suppress(ValueError, RecursionError):
            return pairs(json.loads(written), option)
    if written.startswith("{") and written.endswith("}"):
        try:
            return list(json.loads(written, object_pairs_hook=_Pairs).items())
        except (ValueError, RecursionError):
            written = written[1:-1]  # Not JSON: a YAML flow mapping, whose pairs read like any others.
    written = re.sub(r"(?m)(?:^|\s)#.*$", "", written)
    return [_pair(part.strip(), option) for part in _PAIR_SEPARATOR.split(written) if part.strip() not in ("", "---")]


class _Pairs(dict[str, Any]):
    """A JSON object that refuses a repeated key, so that the text is reread as plain pairs."""

    def __init__(self, items: list[tuple[str, Any]]) -> None:
        super().__init__(items)
        if len(self) != len(items):
            raise ValueError("repeated key")


def _pair(part: str, option: str) -> tuple[str, str]:
    match = _PAIR.fullmatch(part.removeprefix("- ").lstrip())
    if match is None:
        raise invalid(option, part, "is not a pair; write key=value, key<value or key: value")
    return _unquoted(match[1]), _unquoted(match[2])


def _unquoted(word: str) -> str:
    quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" and word[0] not in word[1:-1]
    return word[1:-1] if quoted else word
