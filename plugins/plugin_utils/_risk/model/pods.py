"""Pods reduced to what the kubelet ranks by, so that those of a whole cluster can be held."""

from __future__ import annotations

import re
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.pods import Pod
from ..._kubelet.model import ranking
from ..._kubelet.model.pod_essentials import essentials
from ..._values.timestamps import epoch_seconds

_HASH, _RANDOM = "[bcdfghjklmnpqrstvwxz0-9]", "[bcdfghjklmnpqrstvwxz2456789]{5}"
#: A generated name: its stem, a template's hash or a CronJob's minute, and five letters of the API server's alphabet.
#: What comes before those five is cut to 58 characters, within the hash or within the stem.
GENERATED = f"(.+?)(?:-{_HASH}{{6,10}})?-{_RANDOM}|(.{{47,57}})-{_HASH}{{0,10}}{_RANDOM}|(.{{58}}){_RANDOM}"
#: A run's pod is made at most this long after its CronJob was due. A date in a Job's name, read so, is years away.
_LATEST_START = 366 * 24 * 3600


def stem_of(name: str) -> str:
    """What the names of a workload's pods have in common, past ones included. No pod's own name ends in a hyphen."""
    match = re.fullmatch(GENERATED, name)
    return f"{''.join(match.groups(''))}-" if match else name


def _workload(pod: Pod) -> str:
    """A CronJob names each Job after its minute since 1970, and leaves no other mark on the pods."""
    metadata = pod["metadata"]
    workload = facts.workload(pod) or f"Pod/{metadata['name']}"
    run = re.fullmatch(r"Job/(.+)-(\d{8})", workload)
    if run and abs(epoch_seconds(metadata["creationTimestamp"]) - int(run[2]) * 60) < _LATEST_START:
        return f"CronJob/{run[1]}"
    return workload


def owner_of(pod: Pod) -> tuple[str, str]:
    """The namespace and the workload of a reduced pod."""
    return pod["metadata"]["namespace"], pod["workload"]


def memory_limit(pod: Pod) -> int | None:
    """What the pod's requests may add up to at most."""
    spec = pod["spec"]
    running = [*spec["containers"], *(each for each in spec["initContainers"] if each.get("restartPolicy"))]
    whole, *own = (
        facts.amounts((each.get("resources") or {}).get("limits")).get("memory", 0) for each in (spec, *running)
    )
    return whole or (sum(own) if all(own) else None)


class Reducer:
    """Replicas share one copy of their parts."""

    def __init__(self) -> None:
        self._parts: dict[str, Any] = {}

    def __call__(self, pod: Pod) -> Pod:
        reduced = essentials(pod)
        volumes = filter(ranking.is_local, pod["spec"].get("volumes") or ())
        reduced["spec"]["volumes"] = [{"name": each["name"], "emptyDir": {}} for each in volumes]
        metadata = reduced["metadata"]
        return {
            "metadata": {**metadata, **{key: self._shared(metadata[key]) for key in ("namespace", "annotations")}},
            **{part: self._shared(reduced[part]) for part in ("spec", "status")},
            "workload": self._shared(_workload(pod)),
        }

    def _shared(self, part: Any) -> Any:
        return self._parts.setdefault(repr(part), part)
