"""Kind ``api``: the Eviction API refuses while a PodDisruptionBudget is closed, and evicts once it opens."""

from __future__ import annotations

from ..._k8s import paths
from ..._k8s.api import Api, ApiError
from ..._k8s.waiting import Deadline, poll
from ..._values.errors import EvictionError, Finding
from .. import marks
from ..manifests import Probe
from ..model.verdicts import Cause, Judgement
from .base import Kind

_TARGETS = {"budgeted": Cause("the Eviction API", "EvictionByEvictionAPI")}
_BUDGET_SECONDS = 30


class ApiDrill(Kind):
    """With ``expect: survives`` the budget stays closed."""

    timeout = 20
    survival = 3

    def run(self) -> Judgement:
        drill = self.drill
        drill.start(Probe("budgeted"), Probe("control"))
        budgets, name = paths.budgets(drill.namespace.name), drill.probes.name("budget")
        selector = {"matchLabels": {marks.DRILL: drill.id, marks.ROLE: "budgeted"}}
        drill.create(budgets, {"metadata": {"name": name}, "spec": {"minAvailable": 1, "selector": selector}})
        await_budget(drill.api, f"{budgets}/{name}", allowed=0)
        drill.evidence["responses"] = []
        drill.begin("Asked for an eviction while the budget is closed")
        refusal = self._evict()
        if refusal is None:
            return Judgement("evicted", Finding("pdb_ignored", "The pod was evicted although its budget was closed."))
        if not _is_budget(refusal):
            return self._refused(refusal)
        if drill.expect == "evicted":
            drill.api.patch(f"{budgets}/{name}", {"spec": {"minAvailable": 0}})
            await_budget(drill.api, f"{budgets}/{name}", allowed=1)
            drill.begin("Asked again with the budget open")
            if refusal := self._evict():
                return self._refused(refusal)
        drill.until(lambda fates: drill.settled(fates, _TARGETS))
        return drill.judge(_TARGETS)

    def _evict(self) -> ApiError | None:
        """Ask once, and return the refusal if there is one."""
        drill = self.drill
        pod = drill.probes.pods["budgeted"]["metadata"]
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod["name"], "namespace": pod["namespace"]},
            "deleteOptions": {"preconditions": {"uid": pod["uid"]}},
        }
        refusal = None
        try:
            drill.api.request("POST", drill.probes.path("budgeted", "eviction"), eviction, attempts=1)
        except ApiError as error:
            if error.status in (0, 401) or " cannot create " in error.said:
                raise
            refusal = error
        status, message = (refusal.status, refusal.body.get("message", "")) if refusal else (201, "")
        drill.evidence["responses"].append({"status": status, "message": message})
        drill.note(f"The API answered {status} {message}".strip())
        return refusal

    def _refused(self, refusal: ApiError) -> Judgement:
        text = f"Something other than the drill's budget stands in the way. {refusal.message}"
        return Judgement("survived", Finding("eviction_refused", text))


def _is_budget(refusal: ApiError) -> bool:
    causes = refusal.body.get("details", {}).get("causes") or ()
    return refusal.status == 429 and any(cause.get("reason") == "DisruptionBudget" for cause in causes)


def await_budget(api: Api, path: str, allowed: int) -> None:
    """Until the disruption controller has counted, the API refuses for that reason, which proves nothing."""

    def counted() -> bool:
        budget = api.get(path)
        status: dict[str, object] = budget.get("status", {})
        wanted = {"observedGeneration": budget["metadata"]["generation"], "disruptionsAllowed": allowed}
        return status.get("currentHealthy") == 1 and wanted.items() <= status.items()

    if not poll(counted, Deadline(_BUDGET_SECONDS), 0.25):
        raise EvictionError(
            "budget_not_counted",
            f"The budget's status did not follow in {_BUDGET_SECONDS} s. Is the disruption controller running?",
        )
