"""Reading the pods of many nodes in as few requests, and as little memory, as their number allows."""

from __future__ import annotations

import gc
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from . import paths
from .api import Api, Object
from .model import pods as facts
from .model.budgets import Violation, violations
from .model.pod_summary import PodSummary, Reducer
from .nodes import on_node
from .parallel import ahead, run_all
from .selection import FEW


class PodLister:
    """One look at the cluster's pods. It remembers each node's requests from the lists it has read."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._requested: dict[str, Counter[str]] = {}
        self._complete = False
        self._lookups = 0
        self.reduce = Reducer()

    def pods(self, nodes: Collection[str], selector: str | None = None) -> Iterator[Object]:
        """Yield the pods on these nodes that match a label selector."""
        query = {"labelSelector": selector}
        if len(nodes) <= FEW:
            lists = run_all(lambda node: list(self._api.items(paths.pods(), on_node(node) | query)), nodes)
            yield from (pod for pods in lists.values() for pod in pods)
            return
        everywhere = self._api.items(paths.pods(), query) if selector else self._counting()
        yield from (pod for pod in everywhere if pod["spec"].get("nodeName") in nodes)

    def summaries(self, nodes: Collection[str]) -> list[PodSummary]:
        """Return the pods on these nodes, reduced."""
        # Parsed JSON holds no cycles, and the collector's search for them takes a seventh of a large list's time.
        gc.disable()
        try:
            return [self.reduce(pod) for pod in self.pods(nodes)]
        finally:
            gc.enable()

    def requested(self, node: str) -> Mapping[str, int]:
        """Return the sum of the requests on a node."""
        if node not in self._requested and not self._complete:
            self._lookups += 1
            if self._lookups > FEW:
                for _pod in self._counting():
                    pass
            else:
                total: Counter[str] = Counter()
                for pod in self.pods([node]):
                    self._add(total, pod)
                self._requested[node] = total
        return self._requested.get(node, {})

    def _counting(self) -> Iterator[Object]:
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for pod in (pod for page in ahead(self._api.pages(paths.pods())) for pod in page["items"]):
            self._add(totals[pod["spec"].get("nodeName", "")], pod)
            yield pod
        self._requested, self._complete = dict(totals), True

    def _add(self, total: Counter[str], pod: Object) -> None:
        if not facts.is_finished(pod):
            for resource, amount in self.reduce.requests(pod).items():
                total[resource] += amount


def violated_budgets(api: Api, victims: Sequence[PodSummary]) -> list[Violation]:
    """Return the PodDisruptionBudgets that the loss of these pods would break."""
    return violations(api.items(paths.budgets()), victims) if victims else []
