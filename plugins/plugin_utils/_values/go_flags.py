"""Command lines and literals as Go programs read them."""

from __future__ import annotations

import re


def go_integer(text: str) -> int | None:
    """Read an integer literal as Go does, where ``0x10`` is 16 and ``010`` is 8; None if it is not one."""
    match = re.fullmatch(r"([+-]?)([0-9][0-9A-Za-z_]{0,99})", text)
    if match is None:
        return None
    try:
        return int(match[1] + re.sub(r"^0(?=[0-9_])", "0o", match[2]), 0)
    except ValueError:
        return None
