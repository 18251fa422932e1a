"""Failures and findings, and the guards that a user may lift."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...module_utils._node.errors import EvictionError

__all__ = ["EvictionError", "Finding", "enforce", "unexpected"]


@dataclass(frozen=True)
class Finding:
    """Something wrong or risky, under a stable code."""

    code: str
    message: str

    def as_dict(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


def enforce(guards: Sequence[Finding], allow: Collection[str], prefix: str = "") -> list[Finding]:
    """Refuse unless every guard that fired is allowed by its code; return the lifted ones.

    The refusal names all of them, so that one run shows everything in the way. `prefix` is that of the role
    whose variable lifts them.
    """
    blocking = [guard for guard in guards if guard.code not in allow]
    if not blocking:
        return list(guards)
    reasons = " ".join(guard.message.rstrip(".") + "." for guard in blocking)
    codes = ", ".join(dict.fromkeys(guard.code for guard in blocking))
    raise EvictionError(
        blocking[0].code,
        f"{reasons} To go ahead anyway, set {prefix}allow: [{codes}].",
        guards=[guard.as_dict() for guard in blocking],
    )


def unexpected(error: Exception) -> EvictionError:
    """Give a code to an exception that nothing was prepared for."""
    return EvictionError(
        "internal_error",
        f"Unexpected {type(error).__name__}: {str(error)[:300].rstrip('.')}. Either an answer did not have the shape "
        "that Kubernetes gives it, or this is a fault of headroom.eviction that is worth reporting.",
    )
