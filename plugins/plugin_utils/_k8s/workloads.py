"""Waiting for the pods of a DaemonSet or Deployment to be replaced, and undoing a change that breaks them."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

from .._values.errors import EvictionError, Finding
from .._values.listing import some
from . import paths
from .api import Api, ApiError, Object
from .model import label_selector, rollout
from .model.pods import is_finished
from .waiting import Deadline, within

SETTLE_SECONDS = 3.0  # a program that refuses its configuration exits well within this
_LOG_LINES = 200


def pods_of(api: Api, workload: Mapping[str, Any]) -> list[Object]:
    """The pods that a workload selects, except those that have ended."""
    query = {"labelSelector": label_selector.as_text(workload["spec"]["selector"])}
    pods = api.items(paths.pods(workload["metadata"]["namespace"]), query)
    return [pod for pod in pods if not is_finished(pod)]


def is_underway(workload: Mapping[str, Any]) -> bool:
    """Whether an earlier change has yet to reach every pod."""
    status = workload.get("status") or {}
    unseen: bool = status.get("observedGeneration", 0) < workload["metadata"]["generation"]
    return unseen or status.get("updatedNumberScheduled", 0) < status.get("desiredNumberScheduled", 0)


class Rollout:
    """Make it before the change: it notes which pods are down already, so that they are not blamed on it.

    `fingerprint` takes a pod or a template and returns whatever the change alters in it.
    """

    def __init__(self, api: Api, path: str, fingerprint: Callable[[Mapping[str, Any]], object], timeout: float) -> None:
        self._api, self._path, self._fingerprint, self._timeout = api, path, fingerprint, timeout
        workload = api.get(path)
        self._name = f"{workload['kind']} {workload['metadata']['namespace']}/{workload['metadata']['name']}"
        self._excused = rollout.already_down(pods_of(api, workload), time.time())

    def findings(self) -> list[Finding]:
        if not self._excused:
            return []
        nodes = some(sorted(self._excused))
        return [Finding("pods_already_down", f"{self._name} was already down on {nodes}; it is not awaited there.")]

    def finish(self, undo: Callable[[], bool] | None) -> None:
        """Wait for the new pods, or fail. `undo` puts the old state back and tells whether it still could."""
        # pylint loses ApiError's base class behind the relative imports of a namespace package.
        # pylint: disable=bad-exception-cause
        try:
            problem = self._wait(give_up_early=True)
        except ApiError as error:
            message = f"{self._name} has its new settings, but their rollout could not be followed. {error.message}"
            raise EvictionError(error.code, message, changed=undo is not None, restored=False) from error
        if problem is None:
            return
        message = f"The rollout of {self._name} failed: {problem}."
        if undo is None:
            raise EvictionError("rollout_failed", f"{message} This task changed nothing.", restored=False)
        try:
            with within(Deadline(self._timeout)):
                restored = undo()
            lingering = self._wait(give_up_early=False) if restored else None
        except ApiError as error:
            message = f"{message} Restoring the previous settings failed too: {error.message}"
            raise EvictionError("restore_failed", message, changed=True, restored=False) from error
        if not restored:
            message = f"{message} Someone else has changed it since, so it was left as it is."
            raise EvictionError("restore_failed", message, changed=True, restored=False)
        if lingering:
            message = f"{message} The previous settings are back, but their pods are not: {lingering}."
            raise EvictionError("restore_failed", message, changed=True, restored=True)
        message = f"{message} The previous settings are back and running."
        raise EvictionError("rollout_failed", message, changed=False, restored=True)

    def _wait(self, give_up_early: bool) -> str | None:
        """None once every pod is new and has stayed up for a moment; otherwise what is wrong."""
        deadline = Deadline(self._timeout)
        steady: set[tuple[str, int]] | None = None
        while True:
            with within(deadline):
                found = self._progress()
            if found.broken and give_up_early:
                return rollout.failure(found.broken[0]) + self._last_words(found.broken[0])
            if not found.waiting and found.ready == steady:
                return None
            if deadline.expired and (found.waiting or steady is not None):
                return f"after {self._timeout:g} s, {some(found.waiting) or 'its pods keep restarting'}"
            steady = None if found.waiting else found.ready
            # Listing hundreds of pods is not free, so a large rollout is looked at less often.
            time.sleep(0.5 + len(found.waiting) / 100 if found.waiting else SETTLE_SECONDS)

    def _progress(self) -> rollout.Progress:
        workload = self._api.get(self._path)
        wanted = self._fingerprint(workload["spec"]["template"])
        pods = pods_of(self._api, workload)
        return rollout.progress(workload, pods, lambda pod: self._fingerprint(pod) == wanted, self._excused)

    def _last_words(self, pod: Mapping[str, Any]) -> str:
        """The line of the log that most likely gives the reason: Go programs follow it with their usage or a trace."""
        failing = [each["name"] for each in pod["status"]["containerStatuses"] if not each.get("ready")]
        path = paths.pods(pod["metadata"]["namespace"], pod["metadata"]["name"], "log")
        try:
            with within(Deadline(0)):  # The undo waits for this, so it gets one short look.
                log = self._api.text(path, {"container": next(iter(failing), None), "tailLines": _LOG_LINES})
        except ApiError:
            return ""
        lines = [line.strip() for line in log.splitlines() if line.strip()]
        telling = [line for line in lines if line.startswith(("flag ", "invalid ", "panic:", "Error:", "F0", "F1"))]
        errors = [line for line in lines if line.startswith(("E0", "E1"))]
        return f" ({(telling or errors or lines)[-1][:400]})" if lines else ""
