"""Telling the API server's answers from a stranger's, and giving each refusal a stable code and a remedy."""

from __future__ import annotations

import json
import re
from typing import Any

from .._values.errors import EvictionError
from .._values.masking import mask, mask_foreign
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
_QUOTED = 300


class ApiError(EvictionError):
    """A failed request.

    ``status`` is the HTTP status, or 0 unless the API server itself answered; ``body`` is its Status object.
    ``uncertain`` marks a write that may have taken effect all the same.
    """

    def __init__(self, code: str, message: str, status: int = 0, body: dict[str, Any] | None = None) -> None:
        super().__init__(code, message)
        self.status = status
        self.body = body or {}
        self.uncertain = False
        #: The server's own words. For some refusals, such as an admission plugin's, it gives no other sign.
        self.said = str(self.body.get("message") or "")


def decode(data: bytes) -> str:
    """Return the text that a server or a program sent."""
    return data.decode("utf-8-sig", errors="replace")


def json_object(data: bytes) -> dict[str, Any] | None:
    """Return the JSON object that a server or a program sent, or None for anything else."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def excerpt(data: bytes) -> str:
    """Return the first words of a page or a complaint, without secrets, markup or control characters."""
    text = re.sub(r"<[^<>]*>|[\x00-\x1f\x7f-\x9f]", " ", mask_foreign(decode(data[: 2**16])))
    return " ".join(text.split())[:_QUOTED].rstrip(".")


def has_shape(method: str, path: str, answer: dict[str, Any], *, signed: bool) -> bool:
    """Tell whether a successful answer is what the API server gives at this path. See ``Answer.signed``."""
    verb, resource, _namespace = describe(method, path)
    metadata = answer.get("metadata")
    if verb in ("get", "list") and answer.get("kind") == "Table":
        return True
    if verb == "list":
        items = answer.get("items") or []
        return "items" in answer and isinstance(items, list) and all(map(_is_object, items))
    if resource == "nodes/proxy":
        return True  # The kubelet speaks here, and the caller knows what it should say.
    if resource == path:
        return signed or "gitVersion" in answer or "kind" in answer
    if verb == "get":
        return _is_object(answer)
    return signed or isinstance(metadata, dict) or answer.get("kind") == "Status"


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("metadata"), dict) and "name" in value["metadata"]


def foreign(host: str, path: str, status: int, data: bytes) -> ApiError:
    """Describe an answer that is not the API server's. Its status says nothing about any object."""
    said = f"HTTP {status}: {excerpt(data) or 'an empty page'}"
    return ApiError(
        _CODES[status] if status in (401, 403, 429) else "api_error",
        f"The answer from {host}{path} is not one that Kubernetes gives ({said}). Is it a Kubernetes API server? "
        "Check the address, and any gateway, proxy or sign-in page in front of it.",
    )


def refusal(host: str, method: str, path: str, status: int, data: bytes, *, signed: bool, watch: bool) -> ApiError:
    """Describe an answer that is not a success."""
    body = json_object(data)
    if not signed and (body or {}).get("kind") != "Status":
        return foreign(host, path, status, data)
    body = {"message": excerpt(data)} if body is None else mask(body)
    verb, resource, namespace = describe(method, path)
    action = f"{'watch' if watch else verb} {resource}" + (f" in namespace {namespace}" if namespace else "")
    said = mask_foreign(str(body.get("message") or "no reason given"))[:2000].rstrip(".")
    message = f"Cannot {action}: {said} (HTTP {status})."
    if status == 401:
        message += " The API server does not accept the credentials; they may have expired."
    elif status == 403 and " cannot impersonate " in said:
        message += " Grant the permission to impersonate, or do not ask for it."
    elif status == 403 and " cannot " in said:
        message += f" Grant the permission to {action}."
    return ApiError(_CODES.get(status, "api_error"), message, status, body)
