"""The steps of a run after its plan. A playbook takes one in each task, and `drive` takes them all in one process."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from .._k8s import paths
from .._k8s.parallel import attempt_all, run_all
from .._values.errors import EvictionError
from . import cluster_wide, policy_records, soak
from .features import Features
from .holding import Holding
from .model import node_record, rollback
from .model.node_record import Halt, NodeRecord
from .model.run import HostOutcome, Outcomes, Plan, Run, failure_of, halts, is_halted, is_shared, merged, outcome_in
from .model.soak import SoakFinding
from .model.summary import blamed_once, concluded
from .node_update import NodeUpdate
from .planning import make_plan
from .records import Records

#: The taints with which the autoscalers announce that they are removing a node.
_LEAVING = ("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted")


def close_batch(features: Features, plan: Plan, turns: Outcomes) -> tuple[Outcomes, bool]:
    """Watch all nodes that the rollout has changed so far. Return what is new, and whether the run has to halt."""
    news: Outcomes = {}
    for host, outcome in turns.items():
        left = [part for part in plan["outcomes"][host].get("todo", ()) if part in cluster_wide.PARTS]
        news[host] = {**outcome, "todo": [part for part in left if part not in outcome.get("done", ())]}
        if outcome["state"] == "unchanged" and news[host]["todo"]:
            news[host]["state"] = "pending"
    has_casualty = any("casualty" in each for each in turns.values())
    if (
        any("change" in each for each in turns.values())
        and not has_casualty
        and plan["turns"][next(iter(turns))]["has_cluster"]
    ):
        soaking = [host for host, each in turns.items() if "change" in each and "code" not in each]
        try:
            _soak(features, plan, soaking, news)
        except EvictionError as error:
            for host in soaking:
                news[host].update(failure_of({**error.as_result(), "changed": True}))
    return news, any(halts(outcome, plan["turns"][host]["job"]) for host, outcome in news.items())


def _soak(features: Features, plan: Plan, batch: list[str], news: Outcomes) -> None:
    api, turns = features.task.api, plan["turns"]
    records = Records(api, next(iter(turns.values()))["holder"])
    hosts = {turn["node"]: host for host, turn in turns.items()}
    passed = {
        name: record["change"]
        for name, record in records.passed().items()
        if name in hosts and record["change"]["policy"] == turns[hosts[name]]["job"]["policy"]
    }
    fresh = {turns[host]["node"]: news[host]["change"] for host in batch if turns[host]["node"] not in passed}
    changes = passed | fresh

    def counts(name: str, finding: SoakFinding) -> bool:
        if finding.key in changes[name]["known"] or finding.kind in turns[hosts[name]]["job"]["options"]["soak_ignore"]:
            return False
        return name in fresh or not _is_in_other_hands(features, name)

    seconds = max((turns[hosts[name]]["job"]["options"]["soak"] or 0 for name in fresh), default=0)
    found = soak.watch(features, list(changes), seconds, counts) if changes else {}
    for name, failure in found.items():
        turn, outcome = turns[hosts[name]], news.setdefault(hosts[name], {})
        outcome.update({**failure_of(failure.as_result()), "casualty": turn["job"]["policy"]})
        Holding(records, turn).record_halt(outcome)

    def let_pass(record: NodeRecord) -> None:
        if records.holds(record):
            record["change"]["passed"] = True
            records.release(record)

    run_all(partial(records.edit, change=let_pass), () if found else fresh)


def _is_in_other_hands(features: Features, name: str) -> bool:
    """A node that has passed is free, so someone may since have drained, drilled or removed it."""
    node = features.task.api.find(paths.nodes(name))
    if node is None or node["spec"].get("unschedulable") or "hold" in node_record.read(node):
        return True
    return any(taint["key"] in _LEAVING for taint in node["spec"].get("taints") or ())


def finish(features: Features, run: Run, plan: Plan, outcomes: Outcomes) -> Outcomes:
    """Set what needs no turns, give up what the run still holds, and return the final outcomes."""
    check_mode, halted = features.task.check_mode, bool(plan["failure"]) or is_halted(run, outcomes)
    for outcome in () if halted or check_mode else outcomes.values():
        if "code" not in outcome and set(outcome.get("todo", ())) - set(cluster_wide.PARTS):
            outcome.update(outcome_in({}))  # Its turn was skipped, and that must not pass for a success.
            halted = True
    if not (halted or check_mode):
        cluster_wide.apply(features, run, outcomes)
        for outcome in outcomes.values():
            outcome["todo"] = [part for part in outcome.get("todo", ()) if part not in outcome.get("done", ())]
        halted = is_halted(run, outcomes)
        for outcome in () if halted else outcomes.values():  # Someone else has done the rest meanwhile.
            outcome.update({"todo": [], "state": "unchanged" if outcome["state"] == "pending" else outcome["state"]})
    if not check_mode:
        with suppress(EvictionError):  # What stays behind is taken up by the next run.
            _tidy(features, run, plan, outcomes, halted)
    if not (check_mode or plan["failure"]):
        policy_records.settle(features.task, run, outcomes)
    return {host: concluded(outcome, check_mode, halted) for host, outcome in blamed_once(outcomes).items()}


def _tidy(features: Features, run: Run, plan: Plan, outcomes: Outcomes, halted: bool) -> None:
    """The changes of a halted rollout stay on record, so that a rerun can still take them back."""
    turns = {
        turn["node"]: turn for host, turn in plan["turns"].items() if turn["has_cluster"] and "change" in outcomes[host]
    }
    stops_slices = halted and is_shared(run["launch"], run["holder"], run["playbook"]) and not plan["batches"]
    if not (turns or stops_slices):
        return
    records = Records(features.task.api, run["holder"])

    def forget(name: str, record: NodeRecord) -> None:
        records.release(record)
        if not halted and node_record.passed(record) == turns[name]["job"]["policy"]:
            del record["change"]

    attempt_all(lambda name: records.edit(name, partial(forget, name)), turns)
    for outcome in (
        [each for each in outcomes.values() if "code" in each and "node" in each][:1] if stops_slices else ()
    ):
        records.halt(
            Halt(launch=run["launch"], policy="", node=outcome["node"], code=outcome["code"]), [outcome["node"]]
        )


def drive(
    features_for: Callable[[str], Features],
    run: Run,
    checked: Outcomes,
    together: Callable[[Callable[[str], HostOutcome], Iterable[str]], Outcomes] = run_all,
) -> tuple[Plan, Outcomes]:
    """A whole run. `together` runs the turns of a batch at once."""
    features = features_for("")
    plan, steps = make_plan(features, run, checked), []
    for batch in () if features.task.check_mode else plan["batches"]:
        turns = together(lambda host: NodeUpdate(features_for(host), plan["turns"][host]).run(), batch["hosts"])
        news, halted = close_batch(features, plan, turns)
        steps.append(news)
        if halted:
            break
    outcomes = merged(plan, *steps)
    for hosts in () if features.task.check_mode else rollback.batches(run, plan, outcomes):
        steps.append(
            together(lambda host: NodeUpdate(features_for(host), plan["turns"][host]).take_back(outcomes[host]), hosts)
        )
    return plan, finish(features, run, plan, merged(plan, *steps))
