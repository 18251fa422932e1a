"""Reading and writing the records of runs, and telling a live holder of a node from a dead one."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial

from .._k8s import paths
from .._k8s.api import CONFLICT_ATTEMPTS, METADATA_ONLY, Api, ApiError, Object, pause
from .._k8s.leases import LONG_DEAD
from .._k8s.nodes import get_node
from .._k8s.parallel import attempt_all
from .._values.errors import EvictionError
from .model import node_record
from .model.node_record import ACTIVE, HALTS_KEPT, PASSED, Halt, Hold, NodeRecord

#: A holder renews its holds this often, and is dead once one has stayed unchanged for the longer time.
RENEW_SECONDS, DEAD_SECONDS = 5, 30


class Records:
    def __init__(self, api: Api, holder: str) -> None:
        self._api, self._holder = api, holder
        self._first_seen: dict[tuple[str, float], float] = {}

    def of(self, node: str) -> NodeRecord:
        return node_record.read(get_node(self._api, node))

    def active(self) -> dict[str, NodeRecord]:
        """The records that hold more than a change which has passed."""
        return self._labelled(ACTIVE)

    def passed(self) -> dict[str, NodeRecord]:
        """The records of the nodes on which a rollout that is not finished has passed."""
        return {name: record for name, record in self._labelled(PASSED).items() if node_record.passed(record)}

    def has_passed(self, policy: str) -> bool:
        """The label alone proves nothing, as someone may have removed the record."""
        found = self._api.items(paths.nodes(), {"labelSelector": f"{PASSED}={policy}", "limit": 1})
        return any(node_record.passed(node_record.read(node)) == policy for node in found)

    def is_live(self, hold: Hold) -> bool:
        """Judged by how long it stays unchanged on our own clock, as controllers' clocks may disagree."""
        seen = self._first_seen.setdefault((hold["holder"], hold["renewed"]), time.monotonic())
        is_recent = time.monotonic() - seen <= DEAD_SECONDS and time.time() - hold["renewed"] <= LONG_DEAD
        return is_recent or hold["holder"] == self._holder

    def without_dead_holds(self, nodes: Collection[str], check_mode: bool) -> dict[str, NodeRecord]:
        """The active records, once each hold on these nodes has either been renewed or turned out to be dead."""

        def forget(record: NodeRecord) -> None:
            if "hold" in record and not self.is_live(record["hold"]):
                del record["hold"]

        first = found = self.active()
        while True:
            holds = {name: record["hold"] for name, record in found.items() if "hold" in record and name in nodes}
            for name in [name for name, hold in holds.items() if not self.is_live(hold)]:
                del found[name]["hold"], holds[name]
                if not check_mode:  # The turn, in another process, would have to watch it for as long again.
                    self.edit(name, forget)
            if all(
                hold != first.get(name, {}).get("hold") or hold["holder"] == self._holder
                for name, hold in holds.items()
            ):
                return found
            time.sleep(2)
            found = self.active()

    def edit(self, node: str, change: Callable[[NodeRecord], object]) -> NodeRecord:
        """Change a record in place, starting over when someone else has written the Node in between."""
        for attempt in range(CONFLICT_ATTEMPTS):
            stored = get_node(self._api, node)
            change(record := node_record.read(stored))
            try:
                if record != node_record.read(stored):
                    self._write(stored, record)
                return record
            except ApiError as error:
                if error.status != 409:
                    raise
            time.sleep(pause(attempt - 3, ceiling=1.0))
        raise EvictionError("conflict", f"Others keep writing the Node {node}, so the run's record could not be kept.")

    def renew(self) -> None:
        def touch(record: NodeRecord) -> None:
            if self.holds(record):
                record["hold"]["renewed"] = time.time()

        attempt_all(partial(self.edit, change=touch), self._labelled(f"{ACTIVE}={self._holder}"))

    def holds(self, record: NodeRecord) -> bool:
        return "hold" in record and record["hold"]["holder"] == self._holder

    def release(self, record: NodeRecord) -> None:
        if self.holds(record):
            del record["hold"]

    def halt(self, halt: Halt, nodes: Iterable[str]) -> None:
        """Record a halt on each of these nodes that still exists."""

        def add(record: NodeRecord) -> None:
            record["halts"] = [*(each for each in node_record.halts(record) if each != halt), halt][-HALTS_KEPT:]

        for node in dict.fromkeys(filter(None, nodes)):
            with suppress(ApiError):  # The unfinished change on the casualty still keeps a rerun from passing it.
                self.edit(node, add)

    def _labelled(self, selector: str) -> dict[str, NodeRecord]:
        found = self._api.items(paths.nodes(), {"labelSelector": selector})
        return {node["metadata"]["name"]: node_record.read(node) for node in found}

    def _write(self, stored: Object, record: NodeRecord) -> None:
        fields, metadata = node_record.metadata(record), stored["metadata"]
        path = paths.nodes(metadata["name"])
        try:
            patch = {"metadata": {**fields, "resourceVersion": metadata["resourceVersion"]}}
            self._api.request("PATCH", path, patch, accept=METADATA_ONLY)
        except ApiError as error:
            if error.status != 403:
                raise
            for field, values in fields.items():  # The account of the drills may update Nodes, but not patch them.
                merged = {**(metadata.get(field) or {}), **values}
                metadata[field] = {key: value for key, value in merged.items() if value is not None}
            try:
                self._api.replace(path, stored)
            except ApiError as again:
                raise (error if again.status == 403 else again) from None
