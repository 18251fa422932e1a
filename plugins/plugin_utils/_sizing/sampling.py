"""Reading every kubelet side by side for one period. A node that is slow or down delays no other."""

from __future__ import annotations

import math
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from .._k8s.api import Api, Object
from .._k8s.nodes import configz, memory_summary, stats_summary
from .._k8s.parallel import read_all
from .._k8s.waiting import Deadline
from .._values.errors import EvictionError
from .model.sample import HostReading, Sample, reading_of, sample_of

#: The longest that one round waits for a kubelet.
PATIENCE = 30


@dataclass
class Sampled:
    samples: dict[str, Sample] = field(default_factory=dict)
    #: The nodes that never answered, each with its last failure.
    failed: dict[str, EvictionError] = field(default_factory=dict)


class Sampler:
    def __init__(self, api: Api, nodes: Mapping[str, Object], hosts: Mapping[str, HostReading]) -> None:
        self._api, self._nodes, self._hosts = api, nodes, hosts
        self._found = Sampled()
        #: By node, the round that is still asking it.
        self._asking: dict[str, int] = {}

    def run(self, period: float, interval: float, patience: float = PATIENCE) -> Sampled:
        """Start a round at each interval, and at the period's end. It ends early if no node answers the first."""
        count, clock = math.ceil(period / interval) + 1, Deadline(period)
        rounds: list[Future[None]] = []
        with ThreadPoolExecutor(math.ceil(patience / interval) + 2) as pool:
            for number in range(count):
                due = min(number * interval, period)
                if rounds and wait(rounds[:1], max(0, due - clock.elapsed)).done and not self._found.samples:
                    break
                clock.sleep(max(0, due - clock.elapsed))
                free = [name for name in self._nodes if name not in self._asking]
                self._asking.update(dict.fromkeys(free, number))
                rounds.append(pool.submit(self._round, free, number, patience))
        for each in rounds:
            each.result()
        samples = {name: self._found.samples[name] for name in self._nodes if name in self._found.samples}
        return Sampled(samples, {name: self._found.failed[name] for name in self._nodes if name not in samples})

    def _round(self, names: list[str], number: int, patience: float) -> None:
        def read(name: str) -> None:
            try:
                self._read(name)
            finally:
                self._release(name, number)

        # If a round cannot reach every node, those that it left out come first in the next.
        samples = self._found.samples
        ordered = sorted(names, key=lambda name: len(samples[name].readings) if name in samples else 0)
        failed = read_all(read, ordered, Deadline(patience)).failed
        self._found.failed.update(failed)
        for name in failed:
            self._release(name, number)

    def _release(self, name: str, number: int) -> None:
        if self._asking.get(name) == number:
            self._asking.pop(name, None)

    def _read(self, name: str) -> None:
        if sample := self._found.samples.get(name):
            summary = memory_summary(self._api, name, attempts=1)
            sample.readings.append(reading_of(summary, sample.settings))
        else:
            running, summary = (read(self._api, name, 2) for read in (configz, stats_summary))
            self._found.samples[name] = sample_of(self._nodes[name], running, summary, self._hosts.get(name))
