"""Cordoning a node and lifting the cordon, for an owner who then lifts no one else's."""

from __future__ import annotations

from .._k8s import paths
from .._k8s.api import CONFLICT_ATTEMPTS, METADATA_ONLY, Api, ApiError, Object
from .._k8s.model import cordons
from .._k8s.nodes import get_node


def switch(api: Api, node: Object, closed: bool, owner: str | None, check_mode: bool) -> bool:
    """Cordon or uncordon a listed node, and tell whether that was anything to do."""
    name, attempts = node["metadata"]["name"], 0
    while True:
        if owner:  # A listed node lacks its managed fields, and may be stale.
            node = get_node(api, name)
        patch = cordons.patch(node, closed, owner)
        try:
            if patch and not check_mode:
                query = {"fieldManager": cordons.MANAGER} if owner else None
                api.request("PATCH", paths.nodes(name), patch, query=query, accept=METADATA_ONLY)
        except ApiError as error:
            attempts += 1
            if error.status != 409 or attempts == CONFLICT_ATTEMPTS:
                raise
        else:
            return "spec" in patch
