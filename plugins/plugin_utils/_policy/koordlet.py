"""A policy's koordlet part against the cluster: what earlier policies hold there, and what would change.

The settings are the whole cluster's, while a policy is a host's. So the objects record whose policies ask for them, and
they go back only when the last of those has dropped them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, ApiError, Object
from .._k8s.model.ownership import Ledger, Record
from .._k8s.selection import existing_nodes
from .._koordlet import evictor, threshold
from .._koordlet.model.evictor import EvictorOptions
from .._koordlet.model.strategies import SELECTOR, known_fields
from .._koordlet.model.threshold import ThresholdOptions, planned, split_key, strategies_of
from .._kubelet.model.drift import Drift
from .._values.claims import Writer, claim_in, unclaimed
from .._values.errors import Finding
from .model.koordlet import Call, calls

HOSTS = Record("headroom.eviction/policy", "format", "hosts", "unreadable_record", "remove it, and run configure")


@dataclass(frozen=True)
class Installed:
    """koordlet's two objects by their paths, of which either may be missing."""

    api: Api
    objects: Mapping[str, Object | None]
    forbidden: Mapping[str, ApiError] = field(default_factory=dict)

    @classmethod
    def read(cls, api: Api, wanted: Mapping[str, Any]) -> Installed:
        """`wanted` holds the variables of role koordlet. An account that may not read an object has not changed it."""
        forbidden = {}

        def find(path: str) -> Object | None:
            try:
                return api.find(path)
            except ApiError as error:
                if error.status != 403:
                    raise
                forbidden[path] = error
                return None

        namespace, name = (wanted.get(key) or evictor.ARGUMENT_SPEC[key]["default"] for key in ("namespace", "name"))
        config_map = paths.resource("v1", "configmaps", threshold.ARGUMENT_SPEC["name"]["default"], namespace=namespace)
        return cls(api, {path: find(path) for path in (evictor.daemonset_path(namespace, name), config_map)}, forbidden)

    @property
    def hosts(self) -> set[str]:
        """Those whose policy had a koordlet part when it was last applied."""
        return {host for each in self.objects.values() if each for host in _recorded(each)}

    def goes_back(self, silent: Collection[str], chosen: Collection[str], inventory: Collection[str]) -> bool:
        """Whether the last hosts that asked for the settings are among those chosen whose policy is now `silent`.

        A host that is neither in the inventory nor a Node has gone, and asks for nothing.
        """
        others = self.hosts - set(silent)
        if others == self.hosts or set(chosen) - set(silent) or others & set(inventory):
            return False
        return not others & existing_nodes(self.api, sorted(others)).keys()

    def calls(self, wanted: Mapping[str, Any], writer: Writer) -> list[Call]:
        daemonset, config_map = (_claimed(each) if writer.is_policy else [] for each in self.objects.values())
        return calls(wanted, bool(daemonset), {split_key(key)[0] for key in config_map})

    def after(self, wanted: Mapping[str, Any], writer: Writer) -> Installed:
        """The objects as the calls would leave them."""
        daemonset, config_map = self.objects.values()
        for module, options in self.calls(wanted, writer):
            if module == "koordlet_evictor" and daemonset:
                daemonset = evictor.with_flags(daemonset, EvictorOptions.parse(options, writer))
            elif module == "koordlet_threshold" and config_map:
                config_map = planned(config_map, ThresholdOptions.parse(options, writer), None)
        return Installed(self.api, dict(zip(self.objects, (daemonset, config_map))))

    def drift(self, wanted: Mapping[str, Any], writer: Writer) -> Iterator[Drift]:
        found = dict(zip(("koordlet_evictor", "koordlet_threshold"), self.objects.items()))
        for path, item in (found[module] for module in dict(self.calls(wanted, writer))):
            if path in self.forbidden:
                raise self.forbidden[path]
            if item is None and wanted.get("state", "present") == "present":
                yield {"setting": f"koordlet[{path.rpartition('/')[2]}]", "wanted": "installed", "running": "missing"}
        old, new = self._settings(), self.after(wanted, writer)._settings()
        for name in (name for name in {**new, **old} if new.get(name) != old.get(name)):
            yield {"setting": f"koordlet[{name}]", "wanted": new.get(name), "running": old.get(name)}

    def unclaimed(self, wanted: Mapping[str, Any], writer: Writer) -> list[Finding]:
        if not writer.is_policy:
            return []
        ledgers = (Ledger(each).entries for each in self.after(wanted, writer).objects.values() if each)
        names = (f"koordlet's {key.lstrip('/')}" for each in ledgers for key in each if not claim_in(each[key]))
        return unclaimed(names, "koordlet_state=absent, and then as usual")

    def record(self, change: Callable[[set[str]], set[str]]) -> None:
        """Change the hosts on record. An object in which no policy holds anything has none."""

        def hosts_of(item: Object) -> list[str]:
            return sorted(change({*self.hosts, *_recorded(item)})) if _claimed(item) else []

        for path, item in self.objects.items():
            if item and hosts_of(item) != _recorded(item):
                self.api.update(path, lambda found: HOSTS.write(found["metadata"], hosts_of(found)))

    def _settings(self) -> dict[str, Any]:
        daemonset, config_map = self.objects.values()
        found = evictor.koordlet_of(daemonset).settings() if daemonset else {}
        found |= found.pop("feature_gates", {})
        strategies = strategies_of(config_map or {})
        found |= known_fields(strategies.cluster)
        for block in strategies.per_node:
            fields = {**known_fields(block), SELECTOR: block.get(SELECTOR)}
            found |= {f"{block.get('name')}/{name}": value for name, value in fields.items()}
        return found


def _recorded(item: Object) -> list[str]:
    return HOSTS.read(item["metadata"], lambda names: list(map(str, names))) or []


def _claimed(item: Object | None) -> list[str]:
    return [key for key, entry in (Ledger(item).entries if item else {}).items() if entry.get("by") == "policy"]
