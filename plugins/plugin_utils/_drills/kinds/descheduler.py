"""Kind ``descheduler``: a pod whose node stops suiting it is evicted in the descheduler's next cycle."""

from __future__ import annotations

from typing import Any

from ..._descheduler.discovery import discover, not_found
from ..._descheduler.model import validation
from ..._descheduler.model.reach import EVICT_ANNOTATION, blind_spot, would_lose
from ..._descheduler.model.schema import AFFINITY, REQUIRED, TAINTS
from ..._descheduler.model.warnings import zero_limits
from ..._k8s import nodes, paths
from ..._k8s.api import Object
from ..._k8s.model import pods
from ..._k8s.waiting import Deadline, poll
from ..._values import lenient
from ..._values.errors import EvictionError, Finding
from ..._values.listing import some
from ..._yaml.reader import load_document
from .. import marks
from ..manifests import Probe
from ..model.verdicts import EVICTED, Cause, Judgement
from ..model.workload import AT_RISK
from .base import Kind

OPTION: dict[str, Any] = {
    "type": "dict",
    "apply_defaults": True,
    "options": {
        "namespace": {"type": "str", "default": "kube-system"},
        "name": {"type": "str"},
        "plugin": {"type": "str"},
        "labels": {"type": "dict"},
    },
}
#: Affinity comes first, since its provocation, a label, concerns no pod but the probe.
_PLUGINS = {"node_affinity": AFFINITY, "node_taints": TAINTS}
_ROLE = "misplaced"
_TARGETS = {_ROLE: Cause("the descheduler", "EvictionByEvictionAPI")}
_EVENT_SECONDS = 15


class DeschedulerDrill(Kind):
    """Both probes carry the evict annotation, as the descheduler never takes a pod without an owner otherwise."""

    timeout = 360  # its chart and manifests have a cycle of up to 5 minutes
    survival = 360
    exclusive = True
    evicts_through_api = True
    _plugin: str
    _labels: dict[str, str]

    def plan(self) -> list[Finding]:
        drill, where = self.drill, self.drill.params["descheduler"]
        wanted = (
            list(_PLUGINS)
            if lenient.is_blank(where["plugin"])
            else [lenient.choice(where["plugin"], "plugin", _PLUGINS)]
        )
        self._labels = {key: lenient.text(value, "labels") for key, value in (where["labels"] or {}).items()}
        found = discover(drill.api, where["namespace"], where["name"])
        if found is None:
            raise not_found(where["namespace"], where["name"])
        policy = load_document(found.text(drill.api.get(found.path)), found.label)
        validation.check_shape(policy, found.label)
        profiles, namespace = policy.get("profiles") or [{}], drill.namespace.standing() or ""
        spots = {
            _PLUGINS[each]: [
                blind_spot(profile, _PLUGINS[each], namespace, self._labels, self._taint) for profile in profiles
            ]
            for each in wanted
        }
        self._plugin = next((plugin for plugin, reasons in spots.items() if None in reasons), next(iter(spots)))
        excuses = [] if None in spots[self._plugin] else [str(reason) for each in spots.values() for reason in each]
        if found.readers and all(reader.hindrance for reader in found.readers):
            excuses.append(str(found.readers[0].hindrance))
        excuses += [each.message.rstrip(".") for each in zero_limits(policy, found.release(None))]
        drill.evidence["plugin"] = self._plugin
        if excuses and drill.expect == "evicted":
            raise EvictionError(
                "evictor_idle", f"The descheduler would not evict the probe: {'; '.join(dict.fromkeys(excuses))}."
            )
        if self._plugin == AFFINITY:
            return []
        on_node = nodes.pods_on(drill.api, drill.node_name)
        others = [pods.name(pod) for pod in on_node if any(would_lose(each, pod, self._taint) for each in profiles)]
        return [Finding(AT_RISK, f"The drill's taint could get {some(others)} evicted")] if others else []

    def run(self) -> Judgement:
        drill, by_taint = self.drill, self._plugin == TAINTS
        term = {"matchExpressions": [{"key": marks.DRILL, "operator": "NotIn", "values": [drill.id]}]}
        spec = {} if by_taint else {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}}
        # The probes must put up with the node's own taints, or the descheduler would evict them for those.
        standing = [{"key": taint["key"], "operator": "Exists"} for taint in drill.node["spec"].get("taints") or ()]
        tolerant = [*standing, {"key": marks.DRILL, "operator": "Exists"}]
        shared: dict[str, Any] = {"labels": self._labels, "annotations": {EVICT_ANNOTATION: "true"}}
        drill.start(
            Probe(_ROLE, spec={**spec, "tolerations": standing}, **shared),
            Probe("control", spec={"tolerations": tolerant}, **shared),
        )

        def provoke(node: Object) -> None:
            if by_taint:
                node["spec"]["taints"] = [*(node["spec"].get("taints") or ()), self._taint]
            else:
                node["metadata"].setdefault("labels", {})[marks.DRILL] = drill.id

        drill.begin("Tainted the node NoSchedule" if by_taint else "Labelled the node against the probe's affinity")
        drill.api.update(paths.nodes(drill.node_name), provoke)
        fates = drill.until(lambda fates: drill.settled(fates, _TARGETS))
        judgement = drill.judge(_TARGETS)
        if judgement.failure and judgement.failure.code == "not_evicted":
            hint = "Its cycle may be longer than timeout" + (
                "." if by_taint else ", or no other node may suit the probe."
            )
            return Judgement(judgement.verdict, Finding("not_evicted", f"{judgement.failure.message} {hint}"))
        if fates[_ROLE].outcome == EVICTED and not poll(self._is_claimed, Deadline(_EVENT_SECONDS)):
            return judgement.unless(
                Finding("wrong_cause", f"The probe was evicted, but no event of {self._plugin} says so.")
            )
        return judgement

    @property
    def _taint(self) -> Object:
        return {"key": marks.DRILL, "value": self.drill.id, "effect": "NoSchedule"}

    def _is_claimed(self) -> bool:
        return any(each["pod"] == _ROLE and each["reason"] == self._plugin for each in self.drill.probes.events())
