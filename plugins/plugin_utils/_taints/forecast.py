"""The forecast of planned taints, which ``node_taint`` and ``eviction_forecast_info`` share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._k8s.model.budgets import Violation
from .._k8s.model.pod_summary import PodSummary
from .._k8s.model.scheduling import Replacement
from .._k8s.model.taints import Plan
from .._k8s.pod_lister import PodLister, violated_budgets
from .._k8s.removals import foresee_replacements
from .._k8s.task import Task
from .._values.listing import Caps, some
from . import model
from .model import PodFate


class TaintForecast(NamedTuple):
    """Every pod's fate, the running pods that are lost, what follows from that, and all of it as a result."""

    pods: list[PodFate]
    victims: list[PodSummary]
    violated: list[Violation]
    replacements: list[Replacement]
    report: dict[str, Any]


def taint_forecast(
    task: Task, plans: Mapping[str, Plan], caps: Caps, *, examined: Mapping[str, Plan] | None = None
) -> TaintForecast:
    """Forecast all the taints of the planned nodes.

    With ``examined``, only the pods of those nodes are read, and only the new taints count as taking victims.
    """
    lister, looked_at = PodLister(task.api), plans if examined is None else examined
    pods = model.fates(looked_at, lister.summaries(looked_at))
    victims = [each.pod for each in pods if each.disrupted and (each.caused or examined is None)]
    violated = violated_budgets(task.api, victims)
    planned = {name: {"taints": plan.after} for name, plan in plans.items()}
    replacements = foresee_replacements(task, lister, victims, planned)
    if claiming := [each.pod.title for each in pods if each.pod.has_claims and not each.pod.finished]:
        task.warn(
            f"device_taints_not_judged: {some(claiming)} use devices through ResourceClaims. A NoExecute taint on a "
            "device deletes such pods too, and this forecast covers only the taints of nodes."
        )
    report = model.report(len(looked_at), pods, violated, replacements, caps)
    return TaintForecast(pods, victims, violated, replacements or [], report)
