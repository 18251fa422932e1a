"""Finding out from the stored object whether a write took effect, when its answer was lost."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .exchange import Call, Object
from .failures import ApiError

#: The server sets these, whatever a write says.
_SERVER_FIELDS = ("resourceVersion", "generation", "managedFields")
_SUCCESS: Object = {"kind": "Status", "status": "Success"}


def is_real(call: Call) -> bool:
    """Tell whether a call changes anything: it is not a read, a dry run or a question such as an access review."""
    if call.method == "GET" or call.resource.partition(".")[0].endswith("reviews"):
        return False
    body = call.body if isinstance(call.body, Mapping) else {}
    options = body if call.method == "DELETE" else body.get("deleteOptions") or {}
    return not (call.query or {}).get("dryRun") and not options.get("dryRun")


def read_back(
    call: Call, find: Callable[[str], Object | None], applied: Callable[[Object], bool] | None
) -> Object | None:
    """Return what the write would have returned if it has taken effect, and None if it has not."""
    body = call.body or {}
    if call.method == "DELETE":
        return _removal(find(call.path), body)
    if call.resource == "pods/eviction":
        return _removal(find(call.path.removesuffix("/eviction")), body.get("deleteOptions") or {})
    path = call.path
    if call.method == "POST":
        if not (name := (body.get("metadata") or {}).get("name")):
            raise ApiError("invalid_name", "The server was to choose the name, so a second try could make a twin.")
        path += f"/{name}"
    stored = find(path)
    if stored is None:
        return None
    return stored if (applied(stored) if applied else _shows(stored, call)) else None


def shows_edit(stored: Object, before: Object, after: Object) -> bool:
    """Tell whether an object holds an edit, whatever else has been changed in it."""
    return _holds(stored, _difference(before, after), grows=False)


def _difference(before: Any, after: Any) -> Any:
    """Return the merge patch that leads from one to the other."""
    if not isinstance(before, dict) or not isinstance(after, (dict, type(None))):
        return after
    after = after or {}
    changed = [key for key in {*before, *after} if before.get(key) != after.get(key)]
    return {key: _difference(before.get(key), after.get(key)) for key in changed}


def _removal(stored: Object | None, options: Mapping[str, Any]) -> Object | None:
    if stored is None:
        return dict(_SUCCESS)
    metadata, meant = stored["metadata"], (options.get("preconditions") or {}).get("uid")
    replaced = meant is not None and metadata.get("uid") != meant
    return dict(_SUCCESS) if replaced or metadata.get("deletionTimestamp") else None


def _shows(stored: Object, call: Call) -> bool:
    if not isinstance(call.body, Mapping):
        raise ApiError("api_error", "A JSON patch can be read back only with a test of its own.")
    metadata = call.body.get("metadata") or {}
    if "resourceVersion" in metadata and metadata["resourceVersion"] == stored["metadata"].get("resourceVersion"):
        return False
    sent = {**call.body, "metadata": {key: value for key, value in metadata.items() if key not in _SERVER_FIELDS}}
    grows = call.method == "POST" or "strategic" in call.headers.get("Content-Type", "")
    return _holds(stored, sent, grows)


def _holds(stored: Any, sent: Any, grows: bool) -> bool:
    """Compare, allowing for the server's defaults and its omission of empty values. If ``grows``, lists may too."""
    if isinstance(sent, Mapping):
        stored = {} if stored is None else stored
        return isinstance(stored, dict) and all(_holds(stored.get(key), item, grows) for key, item in sent.items())
    if isinstance(sent, list):
        stored = [] if stored is None else stored
        if not isinstance(stored, list):
            return False
        if grows:
            return all(any(_holds(each, item, grows) for each in stored) for item in sent)
        return len(stored) == len(sent) and all(_holds(each, item, grows) for each, item in zip(stored, sent))
    return bool(stored == sent or (stored is None and not sent))
