"""The file of an inventory source: its options, and the Nodes that they choose."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any

from .._action import validated
from .._k8s import paths
from .._k8s.api import Api, Object
from .._k8s.options import OPTIONS
from .._values import lenient
from .._values.errors import EvictionError
from .._values.masking import hide_named

_KEYED_GROUP = ("key", "prefix", "separator", "parent_group", "default_value", "trailing_separator")
_SWITCHES = ("strict", "use_extra_vars", "leading_separator")
_PATHS = ("kubeconfig", "ca_cert", "client_cert", "client_key")


def check_file(written: Mapping[str, Any], options: Collection[str]) -> None:
    """Refuse what Ansible would pass over: it ignores an unknown key, and reads a misspelt boolean as false."""
    _check_keys(written, "The file", options)
    for name in _SWITCHES:
        if written.get(name) is not None:
            lenient.boolean(written[name], name)
    keyed = written.get("keyed_groups") or []
    for entry in keyed if isinstance(keyed, list) else [None]:
        _check_keys(entry if isinstance(entry, Mapping) else {}, "keyed_groups", _KEYED_GROUP)
        if not isinstance(entry, Mapping) or lenient.is_blank(entry.get("key")):
            raise lenient.invalid("keyed_groups", keyed, "must be a list of mappings that each have a key")


def _check_keys(written: Mapping[str, Any], where: str, known: Collection[str]) -> None:
    for key in written:
        if key not in known:
            raise lenient.invalid(where, key, f"is unknown; did you mean {lenient.known_name(key, where, known)}?")


def cluster_options(written: Mapping[str, Any], folder: str) -> dict[str, Any]:
    """The options that choose the cluster, as far as the file gives them. A relative path starts at the file."""
    given = {name: written[name] for name in OPTIONS if not lenient.is_blank(written.get(name))}
    hide_named(given)
    options = {name: value for name, value in validated(given, OPTIONS).items() if name in given}
    for name in _PATHS:
        # Text with a line break is no path, and `connect` says so without repeating it.
        if isinstance(options.get(name), str) and "\n" not in options[name]:
            parts = options[name].split(os.pathsep) if name == "kubeconfig" else [options[name]]
            options[name] = os.pathsep.join(os.path.join(folder, os.path.expanduser(part)) for part in parts if part)
    return options


def for_roles(options: Mapping[str, Any], server: str) -> dict[str, Any]:
    """Those options without their secrets, so that they can be a variable. They still lead to no other cluster."""
    public = {name: value for name, value in options.items() if name != "api_key"}
    if "@" in public.get("proxy", ""):
        del public["proxy"]
    if isinstance(public.get("kubeconfig"), Mapping):
        public = {name: value for name, value in public.items() if name not in ("kubeconfig", "context")}
        public["host"] = server
    return public


def read_nodes(api: Api, selector: str | None) -> list[Object]:
    """The Nodes that match, without their lists of images and of field managers. Finding none is an error."""
    nodes = []
    for node in api.items(paths.nodes(), {"labelSelector": selector}):
        node["metadata"].pop("managedFields", None)
        (node.get("status") or {}).pop("images", None)
        nodes.append(node)
    if not nodes:
        which = f" with the labels {selector}. Correct label_selectors" if selector else ""
        raise EvictionError("no_nodes_matched", f"The cluster at {api.host} has no node{which}.")
    return nodes
