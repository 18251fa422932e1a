"""Kubernetes quantities, read with the grammar and rounding of the API machinery."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from functools import lru_cache

from .errors import EvictionError

INT64_MAX = 2**63 - 1
MEBIBYTE = 2**20
BINARY_SUFFIXES = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50, "Ei": 2**60}
_DECIMAL_EXPONENTS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_GRAMMAR = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?([KMGTPE]i|[eE][+-]?[0-9]+|[numkMGTPE]?)")
_NANO = 10**9
# Far beyond any real amount; keeps "1e999999999" from building a gigabyte-sized integer.
_LARGEST_EXPONENT = 1000
_LONGEST_TEXT = 1000


def parse_quantity(text: object) -> Fraction:
    """Return the exact value of a quantity such as ``500Mi``, ``100m`` or ``1e3``.

    Strict: whatever Kubernetes refuses (``500MB``, ``5 Gi``) is refused. Numbers are
    accepted, as they are in a manifest.
    """
    if isinstance(text, bool) or not isinstance(text, (str, int, float)):
        raise _invalid(text)
    return _parse(str(text))


@lru_cache(maxsize=4096)
def _parse(text: str) -> Fraction:
    match = _GRAMMAR.fullmatch(text) if 0 < len(text) <= _LONGEST_TEXT else None
    if match is None:
        raise _invalid(text)
    sign, whole, decimals, suffix = match.groups("")
    scale = _scale(suffix, text)
    # Kubernetes reads a missing number ("Mi") as zero, except at the scales it computes in big decimals.
    if not whole + decimals and (suffix in ("Pi", "Ei") or scale * _NANO < 1):
        raise _invalid(text)
    value = Fraction(int(whole + decimals or "0"), 10 ** len(decimals)) * scale
    value = Fraction(math.ceil(value * _NANO), _NANO)
    if suffix in BINARY_SUFFIXES:
        value = min(value, Fraction(INT64_MAX))
    return -value if sign == "-" else value


def _scale(suffix: str, text: str) -> Fraction:
    if suffix in BINARY_SUFFIXES:
        return Fraction(BINARY_SUFFIXES[suffix])
    exponent = _DECIMAL_EXPONENTS[suffix] if suffix in _DECIMAL_EXPONENTS else int(suffix[1:])
    if abs(exponent) > _LARGEST_EXPONENT:
        raise _invalid(text)
    return Fraction(10) ** exponent


def _invalid(text: object) -> EvictionError:
    return EvictionError(
        "invalid_quantity",
        f"{text!r:.80} is not a Kubernetes quantity; write a number and a suffix with no space, "
        "such as 500Mi, 2Gi, 1G or 100m",
    )


def whole_units(text: object) -> int:
    """Return a quantity in bytes (or any other whole unit), rounded up as Kubernetes does."""
    return math.ceil(parse_quantity(text))


def millicores(text: object) -> int:
    """Return a CPU quantity in thousandths of a core, rounded up."""
    return math.ceil(parse_quantity(text) * 1000)


def format_bytes(count: int) -> str:
    """Write a byte count as an exact quantity, with the largest binary suffix that divides it."""
    for suffix, size in reversed(BINARY_SUFFIXES.items()):
        if count and count % size == 0:
            return f"{count // size}{suffix}"
    return str(count)


def approximate_bytes(count: int) -> str:
    """Write a byte count for people to read, such as ``23.4Gi``. Rounded, so not for a config file."""
    for suffix, size in reversed(BINARY_SUFFIXES.items()):
        if abs(count) >= size:
            return f"{count / size:.1f}".removesuffix(".0") + suffix
    return str(count)
