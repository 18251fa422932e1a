"""Reads the end of the journal or of a log file, newest line first, so that a bound costs only the oldest."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from .errors import EvictionError
from .log_records import Reach

MOST_BYTES = 256 * 2**20
MOST_LINES = 100_000
_BLOCK = 2**20
_STAMP = re.compile(rb'"__REALTIME_TIMESTAMP" ?: ?"(\d+)"')
_KLOG_HEADER = re.compile(rb"[IWEF](\d\d)(\d\d) (\d\d):(\d\d):(\d\d)(\.\d+)")
_JSON_STAMP = re.compile(rb'\{"ts":([\d.]+)')


class Line(NamedTuple):
    time: float
    text: str


class Excerpt(NamedTuple):
    """The wanted lines, oldest first."""

    lines: list[Line]
    reach: Reach


def from_journal(match: str, wanted: re.Pattern[bytes], since: float, seconds: float) -> Excerpt:
    """The lines of all boots that match a field, such as ``_TRANSPORT=kernel``, and hold what is wanted."""
    began = time.monotonic()
    if _first_stamp(seconds, "--reverse", match) is None:
        return Excerpt([], {"since": None, "gap": f"The journal has no entry with {match} that this user may read."})
    oldest = _first_stamp(seconds) or since
    lines, last, size = [], time.time(), 0
    left = max(seconds - (time.monotonic() - began), 1)
    gap = None
    try:
        with closing(_entries(left, "--reverse", f"--since=@{max(int(since), 0)}", match)) as entries:
            for entry in entries:
                last, size = _stamp(entry), size + len(entry)
                if wanted.search(entry):
                    lines.append(Line(last, _message(entry)))
                if gap := _bound(size, lines):
                    break
    except TimeoutError:
        gap = f"Reading stopped after {seconds:.0f} s."
    if gap:
        return Excerpt(lines[::-1], {"since": last, "gap": gap})
    gap = "The journal holds nothing older." if oldest > since else None
    return Excerpt(lines[::-1], {"since": max(oldest, since), "gap": gap})


def from_file(path: str, wanted: re.Pattern[bytes], since: float, seconds: float) -> Excerpt:
    """The same of a kubelet's own log file. Its rotated predecessors are not read."""
    if not os.path.exists(path):
        return Excerpt([], {"since": None, "gap": f"There is no {path}."})
    now, deadline = time.time(), time.monotonic() + seconds
    lines, last, size = [], now, 0
    gap: str | None = f"{path} holds nothing older."
    for raw in _backwards(path):
        size += len(raw)
        if (written := _written_at(raw, now)) is not None:
            if written < since:
                last, gap = since, None
                break
            last = written
        if wanted.search(raw):  # A line in a form that has no known time gets that of the next.
            lines.append(Line(last, raw.decode(errors="replace")))
        late = f"Reading stopped after {seconds:.0f} s." if time.monotonic() > deadline else None
        if stop := _bound(size, lines) or late:
            gap = stop
            break
    return Excerpt(lines[::-1], {"since": last, "gap": gap})


def _bound(size: int, lines: list[Line]) -> str | None:
    if size > MOST_BYTES:
        return f"Reading stopped after {MOST_BYTES // 2**20} MiB."
    return f"Reading stopped after {MOST_LINES:,} lines about pods." if len(lines) >= MOST_LINES else None


def _entries(seconds: float, *arguments: str) -> Generator[bytes, None, None]:
    """Yield the entries as JSON, or raise TimeoutError. journalctl ends when the caller has had enough."""
    command = ("journalctl", "--no-pager", "--quiet", "--all", "--output=json", "--output-fields=MESSAGE", *arguments)
    late = threading.Event()

    def interrupt() -> None:
        late.set()
        process.kill()

    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors) as process:
            timer = threading.Timer(seconds, interrupt)
            timer.start()
            try:
                yield from (entry for entry in process.stdout or () if entry.endswith(b"\n"))
                process.wait()
            finally:
                timer.cancel()
                process.kill()
        if late.is_set():
            raise TimeoutError(0, f"journalctl gave no answer within {seconds:.0f} s")
        errors.seek(0)
        if process.returncode and (cause := errors.read().decode(errors="replace").strip()):
            raise EvictionError("command_failed", f"journalctl failed: {cause[-500:]}")


def _first_stamp(seconds: float, *arguments: str) -> float | None:
    with closing(_entries(seconds, *arguments)) as entries:
        return next(map(_stamp, entries), None)


def _stamp(entry: bytes) -> float:
    found = _STAMP.search(entry)
    if found is None:
        raise EvictionError("command_failed", "journalctl wrote an entry without a time.")
    return int(found[1]) / 1e6


def _message(entry: bytes) -> str:
    """The journal gives a message that is not printable text as a list of bytes."""
    message = json.loads(entry).get("MESSAGE") or ""
    return message if isinstance(message, str) else bytes(message).decode(errors="replace")


def _backwards(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        end, rest = file.seek(0, os.SEEK_END), b""
        while end:
            start = file.seek(max(end - _BLOCK, 0))
            rest, *whole = (file.read(end - start) + rest[:_BLOCK]).split(b"\n")
            yield from reversed(whole)
            end = start
        yield rest


def _written_at(raw: bytes, now: float) -> float | None:
    """klog's header is in local time and has no year."""
    if stamp := _JSON_STAMP.match(raw):
        return float(stamp[1]) / 1000
    header = _KLOG_HEADER.match(raw)
    if header is None:
        return None
    month, day, hour, minute, second = map(int, header.groups()[:5])
    today = time.localtime(now + 86400)
    year = today.tm_year - ((month, day) > (today.tm_mon, today.tm_mday))
    return time.mktime((year, month, day, hour, minute, second, 0, 0, -1)) + float(header[6])
