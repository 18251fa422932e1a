"""The one exception of the collection. It is defined here because a node raises it too."""

from __future__ import annotations

from typing import Any


class EvictionError(Exception):
    """A failure with a stable code. The details become further keys of the task's result."""

    def __init__(self, code: str, message: str, /, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def as_result(self) -> dict[str, Any]:
        return {"changed": False, **self.details, "failed": True, "code": self.code, "msg": self.message}
