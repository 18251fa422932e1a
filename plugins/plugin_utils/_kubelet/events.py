"""Reading what kubelets have said of pods."""

from __future__ import annotations

from collections.abc import Iterable

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.parallel import run_all
from .._values.timestamps import epoch_seconds


def kubelet_events(api: Api, queries: Iterable[tuple[str, str]], since: float = 0) -> list[Object]:
    """Return the events that each namespace and field selector give, as far as the credentials may list them."""

    def read(query: tuple[str, str]) -> list[Object]:
        path = paths.resource("v1", "events", namespace=query[0])
        try:
            return list(api.items(path, {"fieldSelector": f"source=kubelet,{query[1]}"}))
        except ApiError as error:
            if error.status != 403:
                raise
            return []

    found = (event for events in run_all(read, sorted(set(queries))).values() for event in events)
    return [
        event for event in found if event.get("lastTimestamp") and epoch_seconds(event["lastTimestamp"]) >= int(since)
    ]
