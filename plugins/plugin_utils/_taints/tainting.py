"""Writing taints to a Node or a Karmada Cluster without losing anyone else's."""

from __future__ import annotations

import time
from collections.abc import Callable

from .._k8s.api import CONFLICT_ATTEMPTS, METADATA_ONLY, Api, ApiError, Object, pause
from .._k8s.model.taints import Plan
from .._values.timestamps import stamp


def timestamp() -> str:
    """Return the present moment as a timeAdded."""
    return stamp(time.time())


def write_taints(api: Api, path: str, current: Object, planner: Callable[[Object], Plan]) -> Plan:
    """Apply ``planner``'s plan for the object as last read, reading and planning again after each conflict.

    Returns the plan that was written, or one that changes nothing if another writer did the same work.
    """
    attempt = 0
    while True:
        plan = planner(current)
        if not plan.changed:
            return plan
        try:
            patch = plan.patch(current["metadata"]["resourceVersion"])
            # Should the answer be lost, others may have written too before the object is read back.
            api.request("PATCH", path, patch, accept=METADATA_ONLY, applied=lambda stored: not planner(stored).changed)
            return plan
        except ApiError as error:
            if error.status != 409 or attempt == CONFLICT_ATTEMPTS:
                raise
        if attempt:  # The first conflict only shows that the listed copy is old.
            time.sleep(pause(attempt - 2, ceiling=1.0))
        attempt += 1
        current = api.get(path)
