"""The API server's refusals, each with a stable code and a message that names the remedy."""

from __future__ import annotations

import json
from typing import Any

from .._values.errors import EvictionError
from .paths import describe

_CODES = {
    400: "api_rejected",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    409: "conflict",
    410: "expired",
    422: "api_rejected",
    429: "too_many_requests",
}


class ApiError(EvictionError):
    """A failed request. ``status`` is the HTTP status, or 0 without an answer; ``body`` is the Status object."""

    def __init__(self, code: str, message: str, status: int = 0, body: dict[str, Any] | None = None) -> None:
        super().__init__(code, message)
        self.status = status
        self.body = body or {}


def refusal(method: str, path: str, status: int, data: bytes, *, watch: bool = False) -> ApiError:
    """Describe an answer that is not a success."""
    try:
        body = json.loads(data)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        body = {"message": " ".join(data[:300].decode(errors="replace").split())}
    verb, resource, namespace = describe(method, path)
    action = f"{'watch' if watch else verb} {resource}" + (f" in namespace {namespace}" if namespace else "")
    said = str(body.get("message") or "no reason given").rstrip(".")
    message = f"Cannot {action}: {said} (HTTP {status})."
    if status == 401:
        message += " The API server does not accept the credentials; they may have expired."
    elif status == 403 and " cannot " in said:
        message += f" Grant the permission to {action}."
    return ApiError(_CODES.get(status, "api_error"), message, status, body)
