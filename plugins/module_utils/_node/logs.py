"""The step that reads a node's logs for the history. Only what tells of a termination leaves the node."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from typing import TypeVar

from . import kernel_log, kubelet_log, log_lines, systemd
from .log_records import KubeletTermination, NodeLogs, OomKill, Reach

POD_LOGS = "/var/log/pods"
MOST_RECORDS = 5000

Record = TypeVar("Record", KubeletTermination, OomKill)


def read(unit: str, log_file: str | None, since: float, seconds: float) -> NodeLogs:
    """`log_file` is given where the kubelet does not log to its unit's journal."""
    kernel = log_lines.from_journal("_TRANSPORT=kernel", kernel_log.WANTED, since - 60, seconds / 3)
    kills, unread = kernel_log.oom_kills(kernel.lines)
    # Only the kubelet knows which pod a UID stands for, and it says so when the pod starts, which may be long ago.
    start = 0 if any(kill["uid"] for kill in kills) else since - kubelet_log.LEAD_SECONDS
    if log_file:
        kubelet = log_lines.from_file(log_file, kubelet_log.WANTED, start, seconds * 2 / 3)
    else:
        kubelet = log_lines.from_journal(f"_SYSTEMD_UNIT={unit}", kubelet_log.WANTED, start, seconds * 2 / 3)
    log = kubelet_log.KubeletLog(kubelet.lines, kubelet.reach["since"])
    pods = {**log.pods, **_with_log_folders()}
    for kill in kills:
        kill["pod"] = pods.get(kill["uid"] or "")
    terminations, kubelet_reach = _within(log.terminations, kubelet.reach, since)
    kills, kernel_reach = _within(kills, kernel.reach, since)
    return {
        "terminations": terminations,
        "kills": kills,
        "own": sorted(pods.keys() & {kill["uid"] for kill in kills}),
        "shares_kernel": systemd.run("systemd-detect-virt", "--container", check=False).strip() != "none",
        "kubelet": kubelet_reach,
        "kernel": kernel_reach,
        "unread": {
            "kubelet": sum(when >= since for when in log.unread),
            "kernel": sum(when >= since for when in unread),
        },
    }


def _with_log_folders() -> dict[str, str]:
    """A pod's folder is named ``namespace_name_uid``, and none of the three can hold an underscore."""
    names = (os.path.basename(path).split("_") for path in glob.glob(f"{glob.escape(POD_LOGS)}/*_*_*"))
    return {parts[2]: f"{parts[0]}/{parts[1]}" for parts in names}


def _within(records: Sequence[Record], reach: Reach, since: float) -> tuple[list[Record], Reach]:
    kept = [each for each in records if each["time"] >= since]
    if len(kept) > MOST_RECORDS:
        kept = kept[-MOST_RECORDS:]
        return kept, {"since": kept[0]["time"], "gap": f"Only the newest {MOST_RECORDS:,} terminations were kept."}
    return kept, {"since": since, "gap": None} if reach["since"] is not None and reach["since"] <= since else reach
