"""Leaving an Event on each pod that we remove, so that whoever misses the pod can read who did it and why."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress

from .._values.listing import count
from .._values.timestamps import stamp
from . import paths
from .api import ApiError
from .model.events import OURS
from .model.pod_summary import PodSummary
from .parallel import attempt_all
from .task import Task
from .waiting import Deadline, within

_SECONDS = 20
#: The API server's limits for an Event's name and for its message.
_LONGEST_NAME, _LONGEST_MESSAGE = 253, 1024


class Recorder:
    """The work counts for more than its record, so a failure is one warning, after which nothing more is tried."""

    def __init__(self, task: Task) -> None:
        self._task, self._has_failed, self._user = task, False, ""

    def record(self, reason: str, deeds: Sequence[tuple[PodSummary, str]]) -> None:
        """Each deed completes a sentence whose subject is the user."""
        if self._has_failed or not deeds:
            return
        with within(Deadline(_SECONDS)):
            user = self._user = self._user or self._who()
            tally = attempt_all(lambda index: self._write(reason, user, *deeds[index]), range(len(deeds)))
        if tally.failed:
            self._has_failed = True
            self._task.warn(
                f"events_not_written: no Event says who removed {count(len(deeds) - len(tally.done), 'pod')}, so "
                f"playbook explain will not know. {next(iter(tally.failed.values())).message}"
            )

    def _who(self) -> str:
        """The name by which the cluster knows us. Every account may ask for it."""
        version, api = "authentication.k8s.io/v1", self._task.api
        with suppress(ApiError, KeyError):
            body = {"apiVersion": version, "kind": "SelfSubjectReview"}
            answer = api.request("POST", paths.resource(version, "selfsubjectreviews"), body, attempts=1)
            return str(answer["status"]["userInfo"]["username"])
        return api.cluster.user or "A user"

    def _write(self, reason: str, user: str, pod: PodSummary, deed: str) -> None:
        now, suffix = stamp(time.time()), f".{time.time_ns():x}"
        about = {"apiVersion": "v1", "kind": "Pod", "namespace": pod.namespace, "name": pod.name, "uid": pod.uid}
        event = {
            "metadata": {"name": pod.name[: _LONGEST_NAME - len(suffix)].rstrip("-.") + suffix},
            "involvedObject": about,
            "type": "Normal",
            "reason": reason,
            "message": f"{user} {deed}"[:_LONGEST_MESSAGE],
            "source": {"component": OURS, "host": pod.node},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        self._task.api.request("POST", paths.resource("v1", "events", namespace=pod.namespace), event, attempts=1)
