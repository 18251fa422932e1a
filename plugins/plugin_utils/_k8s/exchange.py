"""One request, from its first attempt to its last: retries, the deadline, and the outcome of a write."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from .._values.masking import mask, mask_foreign
from . import failures
from .failures import ApiError
from .paths import describe
from .transport import Answer, Transport, TransportError
from .waiting import Deadline, innermost

ATTEMPTS = 7
RETRY_SECONDS = 30.0
REQUEST_SECONDS = 65.0  # just over the server's own limit, so that its explanation arrives
KUBELET_SECONDS = 15.0  # the API server sets no limit on what it passes on to a kubelet
API_SERVER, KUBELET = "API server", "kubelet"

Object = dict[str, Any]


def pause(attempt: int, ceiling: float = 2.0) -> float:
    """Return a back-off that doubles from 0.1 s, with jitter so that rivals fall out of step."""
    return min(ceiling, 0.1 * 2.0 ** min(attempt, 10)) * random.uniform(0.5, 1.0)


@dataclass
class TaskState:
    """What the connections of one task share: its deadline, and whether it has, or may have, changed anything."""

    deadline: Deadline | None = None
    changed: bool = False
    #: The paths of writes whose outcome is unknown.
    uncertain: set[str] = field(default_factory=set)

    def bound(self) -> Deadline:
        """Return the deadline that applies to a request made here and now."""
        return innermost() or self.deadline or Deadline(REQUEST_SECONDS)


@dataclass(frozen=True)
class Call:
    """A request, and how often it may be sent."""

    method: str
    path: str
    query: Mapping[str, Any] | None = None
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)
    attempts: int = ATTEMPTS
    stream: bool = False

    @property
    def target(self) -> str:
        encoded = urlencode({key: value for key, value in (self.query or {}).items() if value is not None})
        return f"{self.path}?{encoded}" if encoded else self.path

    @cached_property
    def resource(self) -> str:
        return describe(self.method, self.path)[1]

    @property
    def peer(self) -> str:
        return KUBELET if self.resource in ("nodes/proxy", "pods/log") else API_SERVER


@dataclass
class _Fault:
    """A failed attempt. With ``lost``, the server may have carried the request out."""

    error: ApiError
    passing: bool = False
    lost: bool = False
    retry_after: int = 0


class Exchange:
    """Sends calls to one API server."""

    def __init__(self, transport: Transport, state: TaskState) -> None:
        self._transport = transport
        self._state = state

    def open(self, call: Call) -> Answer:
        """Return the successful answer to a call that changes nothing."""
        answer: Answer = self._run(call, lambda answer: answer)
        return answer

    def text(self, call: Call) -> str:
        """Return the answer as text."""
        answer = self.open(call)
        if answer.is_page and not answer.signed:
            raise self.foreign(call.path, answer.status, answer.data)
        return str(mask(failures.decode(answer.data)))

    def object(self, call: Call) -> Object:
        """Return the answer as an object."""
        found: Object = self._run(call, lambda answer: self._parse(call, answer))
        return found

    def write(self, call: Call, read_back: Callable[[], Object | None]) -> Object:
        """Return the object as written. ``read_back`` returns it if the write has taken effect, and else None."""
        is_change = not call.resource.startswith("leases.")  # A lease is a lock of ours, not a setting.
        try:
            stored: Object = self._run(call, lambda answer: self._parse(call, answer), read_back)
        except ApiError as error:
            if error.uncertain and is_change:
                self._state.uncertain.add(call.path)
            raise
        self._state.changed |= is_change
        self._state.uncertain.discard(call.path)
        return stored

    def foreign(self, path: str, status: int, data: bytes) -> ApiError:
        return failures.foreign(self._transport.host, path, status, data)

    def _parse(self, call: Call, answer: Answer) -> Object:
        found = failures.json_object(answer.data)
        if found is None or not failures.has_shape(call.method, call.path, found, signed=answer.signed):
            raise self.foreign(call.path, answer.status, answer.data)
        return found

    def _run(
        self, call: Call, parse: Callable[[Answer], Any], read_back: Callable[[], Object | None] | None = None
    ) -> Any:
        deadline = self._state.bound()
        seconds = min(deadline.allowance(call.peer), KUBELET_SECONDS if call.peer == KUBELET else REQUEST_SECONDS)
        if seconds <= 0:
            raise ApiError(
                "timeout",
                f"The timeout of {deadline.seconds:g} s ran out before {self._transport.host}{call.path} was asked. "
                f"Check why the {call.peer} is slow, or raise the timeout.",
            )
        window, attempt, renewed, lost = Deadline(seconds), 0, False, False
        while True:
            generation = self._transport.generation
            outcome = self._attempt(call, parse, window, deadline)
            if not isinstance(outcome, _Fault):
                return outcome
            if outcome.error.code == "unauthorized" and not renewed:
                self._transport.renew(generation, window.remaining)
                renewed = True
                continue
            # A lost write may also land late, and show only as the refusal of its repetition.
            lost |= outcome.lost
            if lost and read_back and (stored := _look(read_back, outcome.error)) is not None:
                return stored
            delay = pause(attempt) + outcome.retry_after
            attempt += 1
            in_time = delay < window.remaining and window.elapsed + delay < RETRY_SECONDS
            if not (outcome.passing and in_time and attempt < call.attempts):
                # After a lost answer, a conflict may be with our own write, which someone has edited since.
                outcome.error.uncertain = lost and read_back is not None and outcome.error.status == 409
                raise outcome.error
            time.sleep(delay)

    def _attempt(self, call: Call, parse: Callable[[Answer], Any], window: Deadline, deadline: Deadline) -> Any:
        """Return the parsed answer, or a ``_Fault``."""
        host = self._transport.host
        payload = None if call.body is None else json.dumps(call.body, separators=(",", ":")).encode()
        try:
            answer = self._transport.send(call.method, call.target, payload, call.headers, window, call.stream)
        except TransportError as error:
            deadline.note(call.peer, answered=False)
            whom = f"the API server at {host}"
            if call.peer == KUBELET and error.sent:
                whom = f"the kubelet behind {host}{call.path}, or the API server on the way"
            failure = ApiError("api_unreachable", f"Cannot reach {whom}: {mask_foreign(str(error)).rstrip('.')}.")
            return _Fault(failure, passing=not error.lasting, lost=error.sent)
        deadline.note(call.peer, answered=True)
        status = answer.status
        if 200 <= status < 300:
            try:
                return parse(answer)
            except ApiError as error:
                return _Fault(error, lost=True)
        failure = failures.refusal(
            host, call.method, call.path, status, answer.data, signed=answer.signed, watch=call.stream
        )
        # A gateway says 503 also when it loses the connection to the API server in mid-request.
        lost = status >= 500 and failure.status != 503
        return _Fault(failure, status == 429 or status >= 500, lost, answer.retry_after)


def _look(read_back: Callable[[], Object | None], failure: ApiError) -> Object | None:
    """Read a write back. If that fails too, raise the write's failure, marked as uncertain."""
    try:
        return read_back()
    except ApiError as error:
        unknown = ApiError(
            failure.code,
            f"{failure.message} The change may have been made all the same, and could not be read back "
            f"({error.code}). Run the task again to converge.",
        )
        unknown.uncertain = True
        raise unknown from None
