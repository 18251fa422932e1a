"""What becomes of running containers when a starting kubelet probes them afresh.

Before 1.35 it forgets that a container has started or is ready. It runs the startup probe again, and kills the
container if that fails. The container is not ready until that probe, and then the readiness probe, have passed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._k8s.model import pods as facts
from ..._k8s.model.budgets import Budget, is_broken, violations
from ..._k8s.model.pod_summary import Reducer
from ..._k8s.model.pods import Pod
from ..._values.listing import some
from .guards import MOST_NAMED, Guard, uids
from .version import KEEPS_PROBE_RESULTS

Fields = Mapping[str, Any]

_OLD_BEHAVIOUR = "ChangeContainerStatusOnKubeletRestart"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
#: Kubernetes' default of ``periodSeconds``.
_PERIOD = 10


@dataclass(frozen=True)
class Probe:
    """One probe of a running container. ``kind`` is ``startup``, ``readiness`` or ``liveness``."""

    pod: Pod
    container: Fields
    kind: str

    @property
    def spec(self) -> Fields:
        return self.container.get(f"{self.kind}Probe") or {}

    @property
    def period(self) -> int:
        return int(self.spec.get("periodSeconds") or _PERIOD)

    @property
    def successes(self) -> int:
        """How often in a row it must pass."""
        return int(self.spec.get("successThreshold") or 1)

    @property
    def drops_readiness(self) -> bool:
        """Whether the container waits a period or more for it. Any other is run the moment its result is reset."""
        return self.kind == "startup" or self.successes > 1

    def __str__(self) -> str:
        return f"{facts.name(self.pod)} (container {self.container['name']})"


def are_reset(minor: int, running: Fields) -> bool:
    """Tell whether a kubelet of this release, with this /configz, forgets the probes' results when it starts."""
    return minor < KEEPS_PROBE_RESULTS or bool((running.get("featureGates") or {}).get(_OLD_BEHAVIOUR))


def passed(pod: Pod) -> Iterator[Probe]:
    """Yield the startup and readiness probes that the pod's running containers have passed, and must pass again."""
    statuses = facts.container_statuses(pod)
    for container in facts.containers(pod):
        status = statuses.get(container.get("name", ""))
        for kind, outcome in (("startup", "started"), ("readiness", "ready")):
            if container.get(f"{kind}Probe") and status and "running" in status["state"] and status.get(outcome):
                yield Probe(pod, container, kind)


def unvouched(pods: Iterable[Pod]) -> list[Probe]:
    """Return the startup probes whose passing does not follow from a probe that the kubelet is running."""
    found = []
    for pod in pods:
        probes = list(passed(pod))
        for probe in (each for each in probes if each.kind == "startup"):
            ready = [each for each in probes if each.kind == "readiness" and each.container is probe.container]
            passing = [_handler(each) for each in (Probe(pod, probe.container, "liveness"), *ready) if each.spec]
            if not any(_implies(each, _handler(probe)) for each in passing):
                found.append(probe)
    return found


def _handler(probe: Probe) -> dict[str, Any]:
    """What the probe does, with its port as a number and its defaults filled in."""
    kind = next((each for each in ("exec", "httpGet", "tcpSocket", "grpc") if each in probe.spec), "")
    given = probe.spec.get(kind) or {}
    named = {each.get("name"): each.get("containerPort") for each in probe.container.get("ports") or ()}
    return {
        "kind": kind,
        "host": given.get("host") or "",
        "port": named.get(given["port"], given["port"]) if "port" in given else None,
        "scheme": given.get("scheme") or "HTTP",
        "path": "/" + (given.get("path") or "").removeprefix("/"),
        "headers": sorted([each["name"], each["value"]] for each in given.get("httpHeaders") or ()),
        "command": given.get("command"),
        "service": given.get("service") or "",
    }


def _implies(passing: Fields, wanted: Fields) -> bool:
    """Whatever answers on a port has accepted a connection on it."""
    connects = wanted["kind"] == "tcpSocket" and all(passing[key] == wanted[key] for key in ("host", "port"))
    return connects or passing == wanted


def request(probe: Probe) -> dict[str, Any] | None:
    """Return the probe as the node can send it, or None. The node runs no command, and asks only the pod itself."""
    handler, address = _handler(probe), probe.pod["status"].get("podIP")
    own = (address, *(_LOOPBACK if probe.pod["spec"].get("hostNetwork") else ()))
    host = handler["host"] or address
    if handler["kind"] not in ("httpGet", "tcpSocket") or not (host and host in own and type(handler["port"]) is int):
        return None
    http = {key: handler[key] for key in ("scheme", "path", "headers")} if handler["kind"] == "httpGet" else {}
    return {"host": host, "port": handler["port"], "timeout": probe.spec.get("timeoutSeconds") or 1, **http}


def startup_guards(failing: Sequence[tuple[Probe, str]], untried: Sequence[Probe]) -> Iterator[Guard]:
    """Refuse for the startup probes that the node saw fail, each with how, and for those that nobody could try."""
    again = "A restarted kubelet runs startup probes again, and kills a container that fails its own."
    if failing:
        named = some([f"{probe}: {problem}" for probe, problem in failing], MOST_NAMED)
        yield Guard(
            "startup_probe_fails",
            f"{again} These fail now: {named}. Make the probe pass for as long as the container runs, or drain the "
            "node first.",
            uids(probe.pod for probe, _problem in failing),
        )
    if untried:
        yield Guard(
            "startup_probe_unproven",
            f"{again} Nothing shows that it would pass for {some(untried, MOST_NAMED)}. Give the container a "
            "liveness or readiness probe that checks the same, or drain the node first.",
            uids(probe.pod for probe in untried),
        )


def losing_readiness(pods: Iterable[Pod]) -> list[Pod]:
    """Return the Ready pods that would cease to be so for a probe's period or longer."""
    return [pod for pod in pods if facts.is_ready(pod) and any(each.drops_readiness for each in passed(pod))]


def unready_workloads(pods: Iterable[Pod]) -> list[str]:
    """Name the workloads of the pods that lose their readiness. Those that serve their own node only are left out."""
    losing = [pod for pod in losing_readiness(pods) if not (facts.daemon_set(pod) or facts.is_mirror(pod))]
    return sorted(
        {f"{pod['metadata']['namespace']}/{(facts.controller(pod) or pod['metadata'])['name']}" for pod in losing}
    )


def budget_guards(losing: Sequence[Pod], budgets: Iterable[Budget] | None) -> Iterator[Guard]:
    """Refuse if the pods that lose their readiness together overdraw a budget. None stands for unknown budgets."""
    cause = "A restarted kubelet holds a pod unready until its startup probe has passed and its successThreshold is met"
    if budgets is None:
        yield Guard(
            "readiness_over_budget",
            f"{cause}. These credentials may not list poddisruptionbudgets, so nothing shows that "
            f"{some([facts.name(pod) for pod in losing], MOST_NAMED)} can be spared. Grant that right.",
        )
    elif found := violations((each for each in budgets if not is_broken(each)), list(map(Reducer(), losing))):
        named = some([f"{each}: {some(each.pods)}" for each in found], MOST_NAMED)
        yield Guard("readiness_over_budget", f"{cause}. That would overdraw the budget {named}. Drain the node first.")
