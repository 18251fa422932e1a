"""Finds in a kubelet's log, in klog's text or in JSON, the pods that it ended and the UIDs of those that it ran."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .log_lines import Line
from .log_records import KubeletEnding

WANTED = re.compile(
    rb"Eviction manager: (?:must|pod is|pod failed|unable to evict|eviction thresholds have)|Started kubelet"
    rb"|Shutdown manager killing|podUID|VerifyControllerAttachedVolume started"
)
_SENTENCE = re.compile(r'\] "((?:[^"\\]|\\.)*)"(.*)')
_PAIR = re.compile(r' (\w+)="((?:[^"\\]|\\.)*)"')
_VOLUME_UID = re.compile(r'\(UID: \\?"([0-9a-f-]{32,36})')
_EVICTED = ("Eviction manager: pod is evicted successfully", "Eviction manager: pod failed to evict")
#: After these, the kubelet is no longer about to evict for pressure.
_GIVEN_UP = ("Eviction manager: unable to evict", "Eviction manager: eviction thresholds have", "Started kubelet")
#: The kubelet names a pod again if it is slow to stop.
_REPEAT_SECONDS = 120
#: An eviction this close to the start of an excerpt may have been announced before it.
LEAD_SECONDS = 600
_LONGEST_LINE = 400


class KubeletLog:
    """`pods` has ``namespace/name`` by UID, or None where a line gave only the UID."""

    def __init__(self, lines: Iterable[Line], cut_at: float | None) -> None:
        self.endings: list[KubeletEnding] = []
        self.pods: dict[str, str | None] = {}
        self._unsure_until = 0.0 if cut_at is None else cut_at + LEAD_SECONDS
        self._reclaiming: tuple[float, str] | None = None
        self._uids: dict[str, str] = {}
        self._ended: dict[tuple[str, str | None], float] = {}
        self._refusals: dict[str, int] = {}
        for line in lines:
            self._read(line)
        # A pod is turned away once. What is denied again and again is the resize of a running one.
        self.endings = [
            each for each in self.endings if each["action"] != "refused" or self._refusals[str(each["uid"])] == 1
        ]

    def _read(self, line: Line) -> None:
        sentence, fields = _parse(line.text)
        pod = fields.get("pod") or ("podName" in fields and f"{fields.get('podNamespace')}/{fields['podName']}") or None
        volume = _VOLUME_UID.search(sentence)
        if uid := volume[1] if volume else fields.get("podUID"):
            self.pods[uid] = pod or self.pods.get(uid)
            if pod:
                self._uids[pod] = uid
        if sentence.startswith("Eviction manager: must evict"):
            self._reclaiming, self._unsure_until = (line.time, fields.get("resourceName", "")), 0
        elif sentence.startswith(_GIVEN_UP):
            self._reclaiming, self._unsure_until = None, 0
        elif pod and "/" in pod:
            self._note(line, sentence, pod, uid, fields)

    def _note(self, line: Line, sentence: str, pod: str, uid: str | None, fields: dict[str, str]) -> None:
        text = line.text.partition("] ")[2] if not line.text.startswith("{") else line.text
        ending = KubeletEnding(
            time=line.time, action="evicted", pod=pod, uid=uid, resource=None, reason=None, line=text[:_LONGEST_LINE]
        )
        if sentence in _EVICTED:
            # The kubelet announces each eviction for pressure. The only others are for a pod's own storage limits.
            if self._reclaiming:
                ending["action"], (ending["time"], ending["resource"]) = "pressure", self._reclaiming
                ending["line"] = f"After it had to reclaim {ending['resource']}: {ending['line']}"
            elif line.time >= self._unsure_until:
                ending["action"] = "storage_limit"
            self._reclaiming, self._unsure_until = None, 0
        elif sentence == "Pod admission denied" and uid and "resize" not in fields.get("operation", "").lower():
            ending["action"], ending["reason"] = "refused", fields.get("reason")
            self._refusals[uid] = self._refusals.get(uid, 0) + 1
        elif sentence == "Preempting pod to free up resources":
            ending["action"] = "preempted"
        elif sentence == "Shutdown manager killing pod with gracePeriod":
            ending["action"] = "shutdown"
        else:
            return
        key = (pod, self._uids.get(pod))
        if ending["time"] - self._ended.get(key, 0) > _REPEAT_SECONDS:
            self.endings.append(ending)
        self._ended[key] = line.time


def _parse(text: str) -> tuple[str, dict[str, str]]:
    """The sentence of a structured line, and those of its values that are text or name an object."""
    if text.startswith("{"):
        with suppress(ValueError):
            entry = json.loads(text)
            return str(entry.get("msg")), {name: _plain(value) for name, value in entry.items()}
    found = _SENTENCE.search(text)
    return (found[1], dict(_PAIR.findall(found[2]))) if found else ("", {})


def _plain(value: Any) -> str:
    return f"{value.get('namespace')}/{value.get('name')}" if isinstance(value, dict) else str(value)
