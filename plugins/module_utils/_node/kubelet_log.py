"""Finds in a kubelet's log, in klog's text or in JSON, the pods that it ended and the UIDs of those that it ran."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .log_lines import Line
from .log_records import KubeletTermination

WANTED = re.compile(
    rb"[Ee]vict|Started kubelet|Shutdown manager killing|Message for Container|podUID"
    rb"|VerifyControllerAttachedVolume started"
)
#: k0s runs the kubelet as its child, and passes each of its lines on as a quoted value.
_WRAPPED = re.compile(r'\bmsg="((?:[IWEF]\d{4} |\{)(?:[^"\\]|\\.)*)"')
_KLOG = re.compile(r"[IWEF]\d{4} ")
#: Words by which a line seems to tell of a termination, and the sentences with such words that do not.
_TELLING = re.compile(r"\b(evicted|evicting|killing|killed|preempting|preempted|admission denied)\b", re.IGNORECASE)
_HARMLESS = re.compile(r"period override|finished killing|pods evicted, waiting|Killing unwanted|admission denied")
#: The name of a pod or a volume may hold such a word too. A sentence has it in quotes, or within a path.
_NAME = re.compile(r'\\?"[a-z0-9.-]+\\?"|(?<![\w.-])[\w.-]*/[\w./-]+')
_SENTENCE = re.compile(r'\] "((?:[^"\\]|\\.)*)"(.*)')
_PAIR = re.compile(r' (\w+)="((?:[^"\\]|\\.)*)"')
_VOLUME_UID = re.compile(r'\(UID: \\?"([0-9a-f-]{32,36})')
_EVICTED = ("Eviction manager: pod is evicted successfully", "Eviction manager: pod failed to evict")
#: After these, the kubelet is no longer about to evict for pressure.
_GIVEN_UP = (
    "Eviction manager: able to reduce",
    "Eviction manager: unable to evict",
    "Eviction manager: eviction thresholds have",
    "Started kubelet",
)
#: The kubelet names a pod again if it is slow to stop.
_REPEAT_SECONDS = 120
#: An eviction this close to the start of an excerpt may have been announced before it.
LEAD_SECONDS = 600
_LONGEST_LINE = 400


class KubeletLog:
    """`pods` has ``namespace/name`` by UID, or None where a line gave only the UID."""

    def __init__(self, lines: Iterable[Line], cut_at: float | None) -> None:
        #: The times of the lines that seem to tell of a termination, and were not understood.
        self.unread: list[float] = []
        self.terminations: list[KubeletTermination] = []
        self.pods: dict[str, str | None] = {}
        self._unsure_until = 0.0 if cut_at is None else cut_at + LEAD_SECONDS
        self._reclaiming: tuple[float, str] | None = None
        self._uids: dict[str, str] = {}
        self._ended: dict[tuple[str, str | None], float] = {}
        self._refusals: dict[str, int] = {}
        self._why: dict[tuple[str, str | None], str] = {}
        for line in lines:
            self._read(line)
        # A pod is turned away once. What is denied again and again is the resize of a running one.
        self.terminations = [
            each for each in self.terminations if each["action"] != "refused" or self._refusals[str(each["uid"])] == 1
        ]

    def _read(self, line: Line) -> None:
        line = Line(line.time, _unwrapped(line.text))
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
        elif not (pod and "/" in pod and self._note(line, sentence, pod, uid, fields)):
            said = _NAME.sub("", sentence or line.text)
            if "pod" in line.text.lower() and _TELLING.search(said) and not _HARMLESS.search(sentence):
                self.unread.append(line.time)

    def _note(self, line: Line, sentence: str, pod: str, uid: str | None, fields: dict[str, str]) -> bool:
        """Tell whether the line was understood."""
        text = line.text.partition("] ")[2] if not line.text.startswith("{") else line.text
        container = fields.get("containerName")
        found = KubeletTermination(
            time=line.time,
            action="evicted",
            pod=pod,
            uid=uid,
            container=container,
            resource=None,
            reason=None,
            line=text[:_LONGEST_LINE],
        )
        if sentence == "Message for Container of pod":
            self._why[pod, container] = fields.get("containerMessage", "")
            return True
        if sentence == "Killing container with a grace period":
            found["action"], found["reason"] = "stopped", self._why.pop((pod, container), None)
            self.terminations.append(found)
            return True
        if sentence in _EVICTED:
            # The kubelet announces each eviction for pressure. The only others are for a pod's own storage limits.
            if self._reclaiming:
                found["action"], (found["time"], found["resource"]) = "pressure", self._reclaiming
                found["line"] = f"After it had to reclaim {found['resource']}: {found['line']}"
            elif line.time >= self._unsure_until:
                found["action"] = "storage_limit"
            self._reclaiming, self._unsure_until = None, 0
        elif sentence == "Pod admission denied" and uid and "resize" not in fields.get("operation", "").lower():
            found["action"], found["reason"] = "refused", fields.get("reason")
            self._refusals[uid] = self._refusals.get(uid, 0) + 1
        elif sentence == "Preempting pod to free up resources":
            found["action"] = "preempted"
        elif sentence == "Shutdown manager killing pod with gracePeriod":
            found["action"] = "shutdown"
        else:
            return False
        key = (pod, self._uids.get(pod))
        if found["time"] - self._ended.get(key, 0) > _REPEAT_SECONDS:
            self.terminations.append(found)
        self._ended[key] = line.time
        return True


def _unwrapped(text: str) -> str:
    """The kubelet's own line, where a supervisor has put it into one of its own, in logfmt or in JSON."""
    if wrapped := None if _KLOG.match(text) else _WRAPPED.search(text):
        return re.sub(r"\\(.)", r"\1", wrapped[1])
    inner = _parse(text)[0] if text.startswith("{") else ""
    return inner if _KLOG.match(inner) else text


def _parse(text: str) -> tuple[str, dict[str, str]]:
    """The sentence of a structured line, and those of its values that are text or name an object."""
    if text.startswith("{"):
        with suppress(ValueError):
            entry = json.loads(text)
            return str(entry.get("msg") or ""), {name: _plain(value) for name, value in entry.items()}
    found = _SENTENCE.search(text)
    return (found[1], dict(_PAIR.findall(found[2]))) if found else ("", {})


def _plain(value: Any) -> str:
    return f"{value.get('namespace')}/{value.get('name')}" if isinstance(value, dict) else str(value)
