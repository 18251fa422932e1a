"""A cluster-wide limit on simultaneous restarts, made of Leases so that it holds across runs and controllers."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timezone

from .._values.errors import EvictionError
from . import paths
from .api import Api, ApiError, Object
from .waiting import Deadline, within

PREFIX = "headroom-eviction-restart"
#: A slot that has not been renewed for this long belongs to a run that crashed.
DURATION = 20
#: Beyond any clock skew: a slot dated so long ago is free without watching it first.
LONG_DEAD = 600
_TIME = "%Y-%m-%dT%H:%M:%S.%fZ"


@contextmanager
def restart_slot(api: Api, node: str, limit: int, control_plane: bool, namespace: str, wait: float) -> Iterator[bool]:
    """Hold one of `limit` slots, and for a control plane the single one of theirs too. Yields whether it waited."""
    groups = [[f"{PREFIX}-control-plane"]] if control_plane else []
    groups.append([f"{PREFIX}-{number}" for number in range(limit)])
    deadline, waited = Deadline(wait), False
    with ExitStack() as held:
        for names in groups:
            slots = [_Slot(api, namespace, name, node) for name in names]
            while (taken := next((slot for slot in slots if slot.take()), None)) is None:
                if deadline.expired:
                    raise EvictionError(
                        "no_restart_slot",
                        f"No restart slot came free in {wait:g} s; the Leases {PREFIX}-* in namespace {namespace} are "
                        f"held for {', '.join(slot.occupant for slot in slots)}. Nothing was changed.",
                    )
                waited = True
                deadline.sleep(1)
            held.enter_context(taken.kept())
        yield waited


class _Slot:
    def __init__(self, api: Api, namespace: str, name: str, node: str) -> None:
        self._api, self._name = api, name
        self._collection = paths.resource("coordination.k8s.io/v1", "leases", namespace=namespace)
        self._path = paths.resource("coordination.k8s.io/v1", "leases", name, namespace=namespace)
        self._holder = f"{node}/{uuid.uuid4().hex[:12]}"
        self._seen = ("", 0.0)
        self.occupant = "another run"

    def take(self) -> bool:
        with within(Deadline(DURATION / 2)):
            return self._take()

    def _take(self) -> bool:
        lease = self._api.find(self._path)
        try:
            if lease is None:
                self._api.create(self._collection, self._claim({}))
            elif lease["spec"].get("holderIdentity") == self._holder or self._is_abandoned(lease):
                self._api.replace(self._path, self._claim({"resourceVersion": lease["metadata"]["resourceVersion"]}))
            else:
                return False
        except ApiError as error:
            if error.status == 409 or (error.status == 404 and lease):
                return False
            raise
        return True

    def _claim(self, metadata: Object) -> Object:
        now = datetime.now(timezone.utc).strftime(_TIME)
        return {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": self._name, "labels": {"headroom.eviction/format": "1"}, **metadata},
            "spec": {"holderIdentity": self._holder, "leaseDurationSeconds": DURATION, "renewTime": now},
        }

    def _is_abandoned(self, lease: Object) -> bool:
        """Judged by how long it stays unchanged on our own clock, as controllers' clocks may disagree."""
        spec, version = lease["spec"], lease["metadata"]["resourceVersion"]
        self.occupant = str(spec.get("holderIdentity")).partition("/")[0]
        if not spec.get("holderIdentity") or not spec.get("renewTime"):
            return True
        if version != self._seen[0]:
            self._seen = version, time.monotonic()
        duration: int = spec.get("leaseDurationSeconds", DURATION)
        age = datetime.now(timezone.utc) - datetime.strptime(spec["renewTime"], _TIME).replace(tzinfo=timezone.utc)
        return time.monotonic() - self._seen[1] > duration or age.total_seconds() > duration + LONG_DEAD

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renew the slot while the block runs, then give it up. A failure of either only lets it expire."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(DURATION / 4):
                with suppress(ApiError):
                    self.take()

        thread = threading.Thread(target=renew, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            with suppress(ApiError), within(Deadline(0)):  # One last look each, however late the task is.
                lease = self._api.find(self._path)
                if lease and lease["spec"].get("holderIdentity") == self._holder:
                    self._api.delete(
                        self._path, {"preconditions": {"resourceVersion": lease["metadata"]["resourceVersion"]}}
                    )
