"""The parts of a policy that need no turns: taints that evict nothing, and koordlet's settings."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from .._koordlet.model.evictor import EvictorOptions
from .._policy.koordlet import Installed
from .._values.claims import Writer
from .._values.errors import EvictionError
from .features import Features
from .model.room import Step
from .model.run import Options, Outcomes, Run, failure_of

PARTS = ("taints", "koordlet")


def check(features: Features, run: Run, outcomes: Outcomes, steps: Mapping[str, Step]) -> None:
    """Add to each outcome what there is to do, or why it is refused."""
    passing = [host for host in run["jobs"] if "code" not in outcomes[host]]
    calm = [
        host
        for host in passing
        if run["jobs"][host]["taints"] is not None and host in steps and not steps[host].tainting
    ]
    _set_taints(features, run, outcomes, calm, check=True)
    parts = {host: run["jobs"][host]["koordlet"] for host in passing}
    setting = [host for host, part in parts.items() if part is not None and not part.get("leaves")]
    _set_koordlet(features, run, outcomes, setting, check=True)


def apply(features: Features, run: Run, outcomes: Outcomes) -> None:
    def due(part: str) -> list[str]:
        return [host for host, each in outcomes.items() if part in each.get("todo", ()) and "code" not in each]

    waiting = [
        host
        for host, job in run["jobs"].items()
        if (job["taints"] or {}).get("wait")
        and "code" not in outcomes[host]
        and "taints" not in outcomes[host].get("done", ())
    ]
    if _set_taints(features, run, outcomes, list(dict.fromkeys([*due("taints"), *waiting])), check=False):
        _set_koordlet(features, run, outcomes, due("koordlet"), check=False)


def _set_taints(features: Features, run: Run, outcomes: Outcomes, hosts: Sequence[str], check: bool) -> bool:
    """One call serves all hosts that share their options. Return whether all calls succeeded."""
    groups: dict[tuple[str, str], list[str]] = {}
    for host in hosts:
        job = run["jobs"][host]
        groups.setdefault(
            (json.dumps({**(job["taints"] or {}), "taints": None}, sort_keys=True), job["by"]), []
        ).append(host)
    succeeded = True
    for (shared, _by), group in groups.items():
        per_node = {outcomes[host]["node"]: (run["jobs"][host]["taints"] or {}).get("taints") for host in group}
        result = features.call("node_taint", {**json.loads(shared), "per_node": per_node}, run["jobs"][group[0]], check)
        if check and "guards" in result and group[1:]:  # Find out whose taints are refused.
            for host in group:
                _set_taints(features, run, outcomes, [host], check)
            continue
        changed = set(result.get("changed_nodes", ()))
        _note(outcomes, "taints", [host for host in group if outcomes[host]["node"] in changed], check)
        if result.get("failed"):
            succeeded, is_partial = False, "failed_nodes" in result
            _blame(outcomes, [host for host in group if not (is_partial and outcomes[host]["node"] in changed)], result)
    return succeeded


def _set_koordlet(features: Features, run: Run, outcomes: Outcomes, hosts: Sequence[str], check: bool) -> None:
    """The hosts agree on the settings. A check judges the thresholds by the flags that will be set before them."""
    if not hosts:
        return
    job, changed = run["jobs"][hosts[0]], False
    wanted, writer = job["koordlet"] or {}, Writer(job["by"])
    assumed: Options = {}
    try:
        installed = Installed.read(features.task.api, wanted)
        calls = installed.calls(wanted, writer)
    except EvictionError as error:
        _blame(outcomes, hosts, error.as_result())
        return
    for module, options in calls:
        result = features.call(module, options, job, check, **(assumed if module == "koordlet_threshold" else {}))
        changed |= bool(result["changed"])
        if result.get("failed"):
            _blame(outcomes, hosts, {**result, "changed": changed and not check})
            return
        if check and module == "koordlet_evictor":
            assumed["flags"] = EvictorOptions.parse(options, writer)
    for finding in installed.unclaimed(wanted, writer) if check else ():
        features.advise(job, finding)
    _note(outcomes, "koordlet", hosts if changed else (), check)


def _note(outcomes: Outcomes, part: str, hosts: Sequence[str], check: bool) -> None:
    for outcome in (outcomes[host] for host in hosts):
        if check:
            outcome.update({"state": "pending", "todo": [*outcome.get("todo", ()), part]})
        else:
            outcome.update({"state": "changed", "done": [*outcome.get("done", ()), part]})


def _blame(outcomes: Outcomes, hosts: Sequence[str], result: Options) -> None:
    for host in hosts:
        outcomes[host].update(failure_of(result))
