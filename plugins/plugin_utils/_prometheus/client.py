"""Instant queries to one Prometheus, a few at a time and within one deadline."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from http.client import HTTPException
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode

from ansible.module_utils.urls import open_url

from .._k8s.parallel import read_all
from .._k8s.waiting import Deadline
from .._values.errors import EvictionError
from .._values.listing import some
from .._values.masking import mask_foreign
from .model import promql, series
from .model.period import Span, days_of
from .model.source import Source

T = TypeVar("T")

#: Prometheus runs 20 queries at once by default, and its rules and dashboards need the rest.
_AT_ONCE = 4


class QueryRefused(EvictionError):
    """The server understood the query and gave it up, as it does at its limit of samples."""


class Prometheus:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._matchers = source.matchers
        self._deadline = Deadline(source.timeout)
        self._files = {name: Path(path).expanduser() for name, path in source.files.items()}
        for name, path in self._files.items():
            if not path.is_file():
                raise EvictionError("invalid_value", f"{source.option}.{name} must name a file on the controller.")

    def selector(self, metric: str, *matchers: str) -> str:
        return promql.selector(metric, *matchers, *self._matchers)

    def keep_to_cluster(self, nodes: Collection[str], moment: int) -> set[str]:
        """Clusters that share a server also share names of pods and of nodes. Return the nodes that it scrapes."""
        found: list[tuple[str, ...]] = []
        expression = f"count by (cluster, node) ({self.selector(series.CAPACITY)})"
        self.each(lambda each: found.extend(self.query(each, moment, "cluster", "node")), [expression])
        ours = Counter(cluster for cluster, node in found if node in nodes)
        most = max(ours.values(), default=0)
        likeliest = sorted(cluster for cluster, number in ours.items() if number == most)
        if len(likeliest) > 1:
            named = some([_excerpt(cluster) or '""' for cluster in likeliest])
            remedy = f"Give {self.source.option} the labels that choose yours, such as {{cluster: NAME}}."
            raise self.failure("prometheus_error", f"has nodes of these names in the clusters {named}. {remedy}")
        if likeliest and len({cluster for cluster, _node in found}) > 1:
            self._matchers += (promql.equals("cluster", likeliest[0]),)
        return {node for _cluster, node in found if node}

    def each(self, work: Callable[[T], None], items: Iterable[T]) -> None:
        """Do the work for all items, or fail at the first that fails. A server that stalls does not outlast this."""
        waiting = list(items)
        shared = iter(waiting)

        def take_turns(_number: int) -> None:
            try:
                for item in shared:
                    work(item)
            finally:
                waiting.clear()

        for error in read_all(take_turns, range(_AT_ONCE), self._deadline).failed.values():
            raise self._late() if error.code == "timeout" else error

    def query(self, expression: str, moment: int, *labels: str) -> dict[tuple[str, ...], float]:
        """The value of each series, by these of its labels."""
        document = self._ask(expression, moment)
        try:
            values = {
                tuple(each["metric"].get(label, "") for label in labels): float(each["value"][1])
                for each in document["data"]["result"]
            }
        except (LookupError, TypeError, ValueError, AttributeError):
            raise self._foreign(200, json.dumps(document)) from None
        # Remarks on the query itself start so. Any other warning tells of a store that did not answer.
        for warning in document.get("warnings") or ():
            if not str(warning).startswith("PromQL "):
                raise self.failure("prometheus_error", f"gave only a part of its data: {_excerpt(str(warning))}.")
        if document.get("isPartial"):  # As VictoriaMetrics tells of it.
            raise self.failure("prometheus_error", "gave only a part of its data, as a store did not answer.")
        return {key: value for key, value in values.items() if math.isfinite(value)}

    def scraped(self, period: Span, nodes: Iterable[str]) -> set[str]:
        """Those of the nodes whose kubelet it has scraped in the period."""
        found: set[str] = set()
        capacity = self.selector(series.CAPACITY, promql.one_of("node", nodes))

        def ask(day: Span) -> None:
            expression = f"count by (node) (last_over_time({capacity}[{promql.duration(day.seconds)}]))"
            found.update(node for (node,) in self.query(expression, day.end, "node"))

        self.each(ask, days_of(period))
        return found

    def failure(self, code: str, what: str) -> EvictionError:
        return EvictionError(code, f"Prometheus at {self.source.url} {what}")

    def _ask(self, expression: str, moment: int) -> dict[str, Any]:
        if self._deadline.expired:
            raise self._late()
        form = {"query": expression, "time": moment, "timeout": promql.duration(self._deadline.remaining)}
        status, body = self._post(urlencode(form))
        try:
            document = json.loads(body)
        except ValueError:
            document = None
        if status in (401, 403):
            remedy = f"Give {self.source.option} a token, or a username and a password, that may run queries."
            raise self.failure("prometheus_forbidden", f"refused the query with HTTP {status}. {remedy}")
        if not isinstance(document, dict) or document.get("status") not in ("success", "error"):
            raise self._foreign(status, body)
        if document["status"] == "success":
            return document
        said = _excerpt(str(document.get("error")))
        if document.get("errorType") == "timeout":
            raise self._late()
        error = self.failure("prometheus_error", f"could not run a query: {said}.")
        raise QueryRefused(error.code, error.message) if status == 422 else error

    def _post(self, form: str) -> tuple[int, str]:
        try:
            try:
                answer = open_url(
                    f"{self.source.url}/api/v1/query",
                    data=form,
                    method="POST",
                    headers={"Content-Type": "application/x-www-form-urlencoded", **self.source.headers},
                    timeout=self._deadline.remaining + 1,
                    validate_certs=self.source.validate_certs,
                    ca_path=self._file("ca_cert"),
                    client_cert=self._file("client_cert"),
                    client_key=self._file("client_key"),
                    follow_redirects="none",  # The credentials would go along.
                    use_netrc=False,
                )
            except HTTPError as error:
                answer = error
            with answer:
                if 300 <= answer.code < 400:
                    raise self._redirected(answer.code, answer.headers.get("Location", ""))
                return answer.code, answer.read().decode(errors="replace")
        except (OSError, HTTPException, ValueError) as error:
            cause = _excerpt(str(getattr(error, "reason", None) or error))
            remedy = f"Check the url of {self.source.option}, and with https its ca_cert."
            raise self.failure("prometheus_unreachable", f"cannot be reached: {cause}. {remedy}") from None

    def _file(self, name: str) -> str | None:
        return str(self._files[name]) if name in self._files else None

    def _late(self) -> EvictionError:
        return self.failure(
            "prometheus_timeout",
            f"did not answer within {self.source.timeout:g} s. Ask for a shorter period, or raise the timeout of "
            f"{self.source.option}.",
        )

    def _redirected(self, status: int, location: str) -> EvictionError:
        return self.failure(
            "prometheus_error",
            f"answered with HTTP {status}, a redirect to {_excerpt(location.partition('?')[0]) or 'nowhere'}. Give "
            f"{self.source.option} the url that answers directly, or the credentials that a login page asks for.",
        )

    def _foreign(self, status: int, body: str) -> EvictionError:
        said = f": {_excerpt(body)}" if body.strip() else ""
        return self.failure(
            "prometheus_error",
            f"answered with HTTP {status} and no result of a query{said}. Check that the url of {self.source.option} "
            "is the one before /api/v1, and any proxy or login page in front of it.",
        )


def _excerpt(text: str) -> str:
    words = re.sub(r"<[^<>]*>", " ", mask_foreign(text[:100_000])).split()
    return "".join(filter(str.isprintable, " ".join(words)))[:200].rstrip(".")
