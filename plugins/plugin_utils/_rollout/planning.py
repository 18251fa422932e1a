"""From what the check found on each host to the batches of a rollout."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from .._k8s.api import Object
from .._k8s.model import cordons
from .._k8s.selection import existing_nodes
from .._k8s.task import Task
from .._kubelet.model.wanted import Wanted
from .._policy.host import kubelet_settings
from .._policy.variables import HostVariables
from .._values.errors import EvictionError
from .care import Care
from .model.order import Batch, Pending, batches
from .turn import CORDON_OWNER

ZONE_LABEL = "topology.kubernetes.io/zone"


class Planner:
    """`hosts` are those whose kubelets passed the check."""

    def __init__(self, task: Task, hosts: Sequence[HostVariables]) -> None:
        self._hosts = hosts
        self._care = {host.name: Care.of(host) for host in hosts}
        self.node_names: dict[str, str] = {host.name: str(host.raw("kubelet_result")["node_name"]) for host in hosts}
        self._nodes = self._read_nodes(task)
        self._check_zone_labels()

    @property
    def left_cordoned(self) -> list[str]:
        """The hosts whose Node a rollout has cordoned, and never opened again."""
        return [host for host, node in self._nodes.items() if cordons.claimant(node) == CORDON_OWNER]

    @property
    def soaks(self) -> bool:
        return any(care.soak for care in self._care.values())

    def batches(self, batch_size: object) -> list[Batch]:
        pending, cordoned = [], set(self.left_cordoned)
        for host in self._hosts:
            result = host.raw("kubelet_result")
            if result["changed"] or host.name in cordoned:
                policy = json.dumps(asdict(Wanted.of_options(kubelet_settings(host))), sort_keys=True)
                traits = (bool(result.get("control_plane")), self._zone(host.name), policy, bool(result.get("drain")))
                pending.append(Pending(host.name, *traits))
        return batches(pending, batch_size, map(self._zone, self._care))

    def _read_nodes(self, task: Task) -> Mapping[str, Object]:
        """A rollout that asks for nothing of the cluster runs without it, as one zone."""
        relies = any(care.zone_label or care.soak or care.drain != "never" for care in self._care.values())
        if not self._hosts or not (relies or task.cluster):
            return {}
        try:
            found = existing_nodes(task.api, list(self.node_names.values()))
        except EvictionError as error:
            if relies:
                raise EvictionError(error.code, f"Zones, a soak and drains need the cluster. {error.message}") from None
            task.warn(f"The batches do not follow zones, as the Nodes could not be read. {error.message}")
            return {}
        return {host: found[name] for host, name in self.node_names.items() if name in found}

    def _labels(self, host: str) -> Mapping[str, str]:
        labels: Mapping[str, str] = self._nodes.get(host, {}).get("metadata", {}).get("labels") or {}
        return labels

    def _zone(self, host: str) -> str:
        return self._labels(host).get(self._care[host].zone_label or ZONE_LABEL, "")

    def _check_zone_labels(self) -> None:
        known = {label for host in self._care for label in self._labels(host)}
        for label in {care.zone_label for care in self._care.values() if care.zone_label} - known - {ZONE_LABEL}:
            similar = difflib.get_close_matches(label, known, 1, 0.3)
            hint = f"Did you mean {similar[0]}?" if similar else "kubectl get nodes --show-labels lists theirs."
            raise EvictionError("invalid_value", f"eviction_zone_label: no chosen Node has the label {label!r}. {hint}")
