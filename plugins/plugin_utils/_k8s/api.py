"""The Kubernetes API on plain dicts, with paging, bounded retries and safe read-modify-write."""

from __future__ import annotations

import copy
import json
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from . import writes
from .access import Cluster
from .exchange import ATTEMPTS, REQUEST_SECONDS, Call, Exchange, pause
from .failures import ApiError
from .transport import TransportError
from .waiting import Deadline, within

__all__ = ["ATTEMPTS", "DRY_RUN", "METADATA_ONLY", "Api", "ApiError", "Object", "Query", "pause"]

Object = dict[str, Any]
Query = Mapping[str, Any]

METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
#: As a query, and only so, this also tells admission webhooks that the request is not real.
DRY_RUN: Query = {"dryRun": "All"}
PAGE_SIZE = 500
CONFLICT_ATTEMPTS = 30
_RELISTS = 3
_PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "json": "application/json-patch+json",
}


class Api:
    """One cluster. Safe to share between threads. Every failure is an ``ApiError``."""

    def __init__(self, exchange: Exchange, cluster: Cluster, namespace: str | None = None) -> None:
        self._exchange = exchange
        self.cluster = cluster
        #: That of the kubeconfig's context, if it names one.
        self.namespace = namespace

    @property
    def host(self) -> str:
        """The API server's URL."""
        return self.cluster.server

    def get(self, path: str, query: Query | None = None) -> Object:
        """Return an object."""
        return self.request("GET", path, query=query)

    def find(self, path: str) -> Object | None:
        """Return an object, or None if there is none."""
        try:
            return self.get(path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def text(self, path: str, query: Query | None = None) -> str:
        """Return what is not JSON, such as metrics or a log."""
        return self._exchange.text(Call("GET", path, query, headers={"Accept": "*/*"}))

    def items(self, path: str, query: Query | None = None) -> Iterator[Object]:
        """Yield each object of a collection once, holding one page in memory."""
        for page in self.pages(path, query):
            yield from page["items"]

    def pages(self, path: str, query: Query | None = None) -> Iterator[Object]:
        """Yield a collection page by page. If the snapshot expires, go on in a new one without repeats."""
        token, last, relists = None, "", 0
        skip_through = ""
        while True:
            try:
                page = self.get(path, {"limit": PAGE_SIZE, **(query or {}), "continue": token})
            except ApiError as error:
                relists += 1
                if error.status != 410 or relists > _RELISTS:
                    raise
                token, skip_through = error.body.get("metadata", {}).get("continue"), last
                continue
            page["items"] = page.get("items") or []
            if skip_through:
                page["items"] = [item for item in page["items"] if _storage_key(item) > skip_through]
            if page["items"]:
                last = _storage_key(page["items"][-1])
            token = (page.get("metadata") or {}).get("continue")
            yield page
            if not token:
                return

    def create(self, path: str, body: Mapping[str, Any]) -> Object:
        """Create an object in the collection at ``path``."""
        return self.request("POST", path, body)

    def replace(self, path: str, body: Mapping[str, Any]) -> Object:
        """Overwrite an object. A resourceVersion in ``body`` makes that conditional."""
        return self.request("PUT", path, body)

    def patch(self, path: str, body: Any, kind: str = "merge") -> Object:
        """Patch an object; ``kind`` is merge, strategic or json."""
        return self.request("PATCH", path, body, kind=kind)

    def delete(self, path: str, body: Mapping[str, Any] | None = None) -> Object | None:
        """Delete an object; ``body`` is DeleteOptions. Return None if it was already gone."""
        try:
            return self.request("DELETE", path, body)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def update(self, path: str, edit: Callable[[Object], Object | None]) -> Object:
        """Read, edit and write an object, starting over when someone else wrote in between.

        ``edit`` changes its argument or returns a new object, and may run several times. Nothing
        is written if nothing differs. Returns the object as stored.
        """
        attempt = 0
        while True:
            current = self.get(path)
            draft = copy.deepcopy(current)
            draft = edit(draft) or draft
            if draft == current:
                return current
            draft["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"]
            try:
                return self.request("PUT", path, draft, applied=partial(writes.shows_edit, before=current, after=draft))
            except ApiError as error:
                attempt += 1
                if error.status != 409 or attempt == CONFLICT_ATTEMPTS:
                    raise
            time.sleep(pause(attempt - 3, ceiling=1.0))

    def watch(self, path: str, deadline: Deadline, query: Query | None = None) -> Iterator[tuple[str, Object]]:
        """Yield ``(type, object)`` for a collection until the deadline.

        What exists comes first, as ADDED, and then ``("SYNCED", {})``; ADDED, MODIFIED and DELETED
        follow as they happen. A broken stream resumes where it stopped. If the server has forgotten
        that point, the collection is listed again and the differences are yielded; of an object
        deleted meanwhile only the name, namespace and UID are then known.
        """
        known: dict[str, Object] = {}
        version, failures = None, 0
        while True:
            if version is None:
                listed: dict[str, Object] = {}
                for page in _bounded(self.pages(path, query), deadline):
                    version = version or page["metadata"]["resourceVersion"]
                    for item in page["items"]:
                        uid = item["metadata"]["uid"]
                        listed[uid] = _identity(item)
                        if listed[uid] != known.get(uid):
                            yield "MODIFIED" if uid in known else "ADDED", item
                yield from (("DELETED", item) for uid, item in known.items() if uid not in listed)
                known = listed
                yield "SYNCED", {}
            if deadline.expired:
                return
            for kind, item in self._events(path, {**(query or {}), "resourceVersion": version}, deadline):
                if kind == "ERROR":
                    version = None
                    break
                version, failures = item["metadata"]["resourceVersion"], 0
                if kind == "BOOKMARK":
                    continue
                if kind == "DELETED":
                    known.pop(item["metadata"]["uid"], None)
                else:
                    known[item["metadata"]["uid"]] = _identity(item)
                yield kind, item
            deadline.sleep(pause(failures))
            failures += 1

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Query | None = None,
        kind: str = "merge",
        accept: str = "application/json",
        attempts: int = ATTEMPTS,
        applied: Callable[[Object], bool] | None = None,
    ) -> Object:
        """Send any request. ``attempts=1`` leaves retrying to the caller.

        If the answer to a write is lost, the object is read back, and a write that took effect returns as usual.
        ``applied`` tells that from the stored object, in place of a comparison with ``body``.
        """
        headers = {"Accept": accept}
        if body is not None:
            headers["Content-Type"] = _PATCH_TYPES[kind] if method == "PATCH" else "application/json"
        call = Call(method, path, query, body, headers, attempts)
        if not writes.is_real(call):
            return self._exchange.object(call)
        return self._exchange.write(call, lambda: writes.read_back(call, self.find, applied))

    def _events(self, path: str, query: Query, deadline: Deadline) -> Iterator[tuple[str, Object]]:
        """Yield the events of one watch request, ending quietly if its stream breaks."""
        seconds = min(int(deadline.remaining) + 1, int(REQUEST_SECONDS) - 10)
        query = {**query, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": seconds}
        try:
            with within(deadline):
                answer = self._exchange.open(Call("GET", path, query, stream=True))
        except ApiError as error:
            if error.status != 410:
                raise
            yield "ERROR", error.body
            return
        try:
            for line in answer.lines(Deadline(seconds + 1)):
                try:
                    event = json.loads(line)
                    kind, item = event["type"], event["object"]
                except (ValueError, LookupError, TypeError):
                    raise self._exchange.foreign(path, answer.status, line) from None
                yield kind, item
        except TransportError:
            return


def _bounded(pages: Iterator[Object], deadline: Deadline) -> Iterator[Object]:
    """Fetch each page within the deadline, without imposing it on the code that takes the pages."""
    while True:
        with within(deadline):
            page = next(pages, None)
        if page is None:
            return
        yield page


def _storage_key(item: Object) -> str:
    """Return the key by which the server orders a list."""
    return f"{item['metadata'].get('namespace', '')}/{item['metadata']['name']}"


def _identity(item: Object) -> Object:
    """Return as much of an object as a watch must remember."""
    metadata = item["metadata"]
    return {"metadata": {key: metadata.get(key) for key in ("name", "namespace", "uid", "resourceVersion")}}
