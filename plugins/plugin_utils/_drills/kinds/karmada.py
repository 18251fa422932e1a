"""Kind ``karmada``: a NoExecute taint takes bindings off a member cluster, each when its toleration ends.

The cluster is a made-up one that nothing real can be scheduled to, so no workload is at risk: the taint
manager treats all clusters alike.
"""

from __future__ import annotations

import json
from typing import Any

from ..._k8s import paths
from ..._k8s.api import Object
from ..._k8s.waiting import Deadline, poll
from ..._karmada.model.bindings import PLACEMENT, targets
from ..._karmada.model.switches import Switches
from ..._karmada.resources import (
    CLUSTER_VERSION,
    WORK_VERSION,
    cluster_path,
    controller_state,
    describe_off,
    list_clusters,
)
from ..._taints.tainting import timestamp
from ..._values.errors import EvictionError, Finding
from .. import marks
from ..model.verdicts import EVICTED, Judgement
from .base import Kind

_BINDINGS = paths.resource(WORK_VERSION, "clusterresourcebindings")
_TARGETS = ("intolerant", "timed")
#: timeAdded has whole seconds, and the two clocks may differ a little.
_CLOCK_SLACK = 2


class KarmadaDrill(Kind):
    """The task's cluster options must point at Karmada's API server."""

    timeout = 60
    survival = 15
    needs_node = False
    _controller: Switches | None

    def plan(self) -> list[Finding]:
        drill = self.drill
        list_clusters(drill.api, marks.DRILL)
        drill.timeout += 0 if drill.settings.timeout else drill.settings.toleration_seconds
        self._controller = drill.evidence["controller"] = controller_state(drill.task, drill.params["host_cluster"])
        if self._controller and not self._controller["evicts"] and drill.expect == "evicted":
            raise EvictionError("controller_off", describe_off(self._controller))
        return []

    def run(self) -> Judgement:
        drill, limit = self.drill, self.drill.settings.toleration_seconds
        fence = {"key": marks.DRILL, "value": drill.id, "effect": "NoSchedule"}
        cluster = {"apiVersion": CLUSTER_VERSION, "kind": "Cluster", "metadata": {"name": self._cluster}}
        drill.create(cluster_path(), {**cluster, "spec": {"syncMode": "Pull", "taints": [fence]}})
        forever = {"key": marks.DRILL, "operator": "Exists", "effect": "NoExecute"}
        tolerations: dict[str, list[Any]] = {
            "intolerant": [],
            "timed": [{**forever, "tolerationSeconds": limit}],
            "control": [forever],
        }
        records = {role: self._bind(role, each) for role, each in tolerations.items()}
        drill.evidence["bindings"] = list(records.values())

        def taint(found: Object) -> None:
            found["spec"]["taints"] = [
                *found["spec"]["taints"],
                {**fence, "effect": "NoExecute", "timeAdded": timestamp()},
            ]

        def settled() -> bool:
            self._look(records)
            gone = {role for role, record in records.items() if record["outcome"] != "placed"}
            return bool(gone) and (drill.expect == "survives" or "control" in gone or gone >= set(_TARGETS))

        drill.begin(f"Tainted the made-up cluster {self._cluster} NoExecute")
        drill.api.update(cluster_path(self._cluster), taint)
        poll(settled, Deadline(drill.timeout), 0.25)
        drill.seconds = round(drill.clock(), 1)
        return self._judge(records)

    @property
    def _cluster(self) -> str:
        return f"headroom-drill-{self.drill.id}"

    def _bind(self, role: str, tolerations: list[Any]) -> Object:
        """Create a binding as the scheduler would leave it. Its schedulerName keeps the real one away from it."""
        name = f"{self._cluster}-{role}"
        placement = {"clusterAffinity": {"clusterNames": [self._cluster]}, "clusterTolerations": tolerations}
        binding = {
            "apiVersion": WORK_VERSION,
            "kind": "ClusterResourceBinding",
            "metadata": {"name": name, "annotations": {PLACEMENT: json.dumps(placement)}},
            "spec": {
                "resource": {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "name": name},
                "schedulerName": "headroom-eviction-drill",
                "clusters": [{"name": self._cluster}],
            },
        }
        uid = self.drill.create(_BINDINGS, binding)["metadata"]["uid"]
        return {"role": role, "name": name, "uid": uid, "outcome": "placed", "reason": "", "seconds": None}

    def _look(self, records: dict[str, Object]) -> None:
        drill = self.drill
        listed = {
            each["metadata"]["uid"]: each
            for each in drill.api.items(_BINDINGS, {"labelSelector": f"{marks.DRILL}={drill.id}"})
        }
        for role, record in records.items():
            binding = listed.get(record["uid"])
            if record["outcome"] != "placed" or (binding and self._cluster in targets(binding)):
                continue
            tasks = binding["spec"].get("gracefulEvictionTasks") or [] if binding else []
            task: Object = next((each for each in tasks if each.get("fromCluster") == self._cluster), {})
            outcome = EVICTED if task.get("producer") == "TaintManager" else "deleted"
            record.update(outcome=outcome, reason=task.get("reason", ""), seconds=round(drill.clock(), 1))
            drill.note(f"Binding {role}: {outcome} {record['reason']}".strip())

    def _judge(self, records: dict[str, Object]) -> Judgement:
        drill, limit = self.drill, self.drill.settings.toleration_seconds
        gone = [role for role, record in records.items() if record["outcome"] == EVICTED]
        for role, record in records.items():
            if record["outcome"] == "deleted":
                text = f"The {role} binding left its cluster, but not by the taint manager's doing."
                return Judgement("deleted", Finding("probe_deleted", text))
        if "control" in gone:
            return Judgement(EVICTED, Finding("wrong_victim", "The binding that tolerates the taint was evicted."))
        if drill.expect == "survives":
            if gone:
                return Judgement(EVICTED, Finding("unexpected_eviction", f"The {gone[0]} binding was evicted."))
            return Judgement(
                "survived", None, f"The bindings were still placed after {drill.seconds:g} s, as expected."
            )
        if stayed := [role for role in _TARGETS if role not in gone]:
            text = (
                f"The {stayed[0]} binding was still placed after {drill.seconds:g} s. {describe_off(self._controller)}"
            )
            return Judgement("survived", Finding("not_evicted", text))
        summary = (
            f"Karmada evicted the intolerant binding and the one that tolerates {limit} s, and spared the control."
        )
        if (seconds := records["timed"]["seconds"]) < limit - _CLOCK_SLACK:
            text = f"The timed binding was evicted after {seconds:g} s, but was due after {limit} s."
            return Judgement(EVICTED, Finding("evicted_early", text))
        return Judgement(EVICTED, None, summary)
