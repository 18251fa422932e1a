"""The steps of one drill in role verify. The two modules are stand-ins that give scripted results."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.model.results import kept, story
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.staging import NodeDrills
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model.pod_losses import Loss

UNPROTECTED = {"code": "signal_unprotected", "message": "No threshold."}
STAGED = {
    "staging": {"soft": {"memory.available": "1Gi"}, "revert_after": 225},
    "staged": True,
    "staging_needed": True,
    "findings": [],
}
SHORTENED = {**STAGED, "staged": False, "staging_needed": False}
PASSED = {"passed": True, "verdict": "evicted", "msg": "Evicted."}
LOSS = Loss("shop/db", "1", None, "NodeAffinity", "")
EVICTION = Loss("shop/web", "2", None, "Evicted", "")


def failure(code, **more):
    return {"failed": True, "changed": False, "code": code, "msg": f"Because of {code}.", **more}


def run(kind="memory", staging="auto", check_mode=False, losses=(), allow=(), steps=None, **results):
    """Returns the drill's result and the steps that were taken."""
    results = {"propose": STAGED, "stage": {"changed": True}, "drill": PASSED, "end": {"changed": True}, **results}
    steps = [] if steps is None else steps

    def call(module, options):
        if module == "eviction_check":
            steps.append("propose" if "propose_staging" in options else "drill")
        else:
            steps.append("end" if options.get("state") == "no_trial" else "stage")
            assert options["service"] == "k3s"
        result = results[steps[-1]]
        return result() if callable(result) else result

    options = {"node": "n", "expect": "evicted", "allow": allow}
    drills = NodeDrills(call, lambda: lambda: list(losses), options, {"service": "k3s"}, staging, check_mode)
    return drills.run(kind), " ".join(steps)


def test_a_threshold_is_staged_drilled_and_taken_back():
    result, steps = run(propose={**STAGED, "findings": [UNPROTECTED]})
    assert steps == "propose stage drill end"
    assert (result["passed"], result["findings"], "code" in result) == (True, [UNPROTECTED], False)


@pytest.mark.parametrize(
    ("given", "steps"),
    [
        ({"kind": "api"}, "drill"),
        ({"staging": "never"}, "drill"),
        ({"propose": {**SHORTENED, "staging": {}}}, "propose drill"),
        ({"propose": {"skipped": True, "msg": "Left out."}}, "propose"),
        ({"propose": failure("workload_at_risk")}, "propose"),
    ],
)
def test_the_kubelet_is_left_alone_unless_there_is_something_to_stage(given, steps):
    assert run(**given)[1] == steps


@pytest.mark.parametrize("code", ["pods_not_admitted", "trial_in_progress", "host_unreachable", "kubelet_failed"])
def test_refused_staging_fails_the_drill_and_ends_nobodys_trial(code):
    result, steps = run(stage=failure(code, guards=[{"code": code}]))
    assert (steps, result["passed"], result["code"], result["verdict"]) == ("propose stage", False, code, "not_run")
    assert f"Because of {code}" in result["msg"]


@pytest.mark.parametrize(
    "refusal", [failure("trial_in_progress"), failure("host_unreachable"), failure("unapplied_changes", guards=[{}])]
)
@pytest.mark.parametrize("proposal", [SHORTENED, {**STAGED, "staging_needed": False}], ids=["well", "barely"])
def test_a_threshold_within_reach_is_drilled_without_its_trial(refusal, proposal):
    result, steps = run(propose=proposal, stage=refusal)
    assert (steps, result["passed"]) == ("propose stage drill", True)
    assert [finding["code"] for finding in result["findings"]] == ["transition_not_shortened"]


@pytest.mark.parametrize("proposal", [STAGED, SHORTENED])
def test_a_pod_lost_to_staging_stops_the_drill_and_the_trial_is_ended(proposal):
    result, steps = run(propose=proposal, stage=failure("pods_lost", lost_pods=[LOSS.as_dict()]), losses=[LOSS])
    assert (steps, result["code"], result["lost_pods"]) == ("propose stage end", "pods_lost", [LOSS.as_dict()])


def test_a_pod_lost_to_the_end_of_the_trial_fails_a_drill_that_had_passed():
    result, _steps = run(end=failure("pods_lost", lost_pods=[LOSS.as_dict()]), losses=[LOSS])
    assert (result["passed"], result["code"], result["lost_pods"]) == (False, "pods_lost", [LOSS.as_dict()])


@pytest.mark.parametrize(
    ("loss", "allow", "passed"),
    [(EVICTION, [], False), (EVICTION, ["workload_at_risk"], True), (LOSS, ["workload_at_risk"], False)],
)
def test_a_pod_lost_between_the_steps_is_named(loss, allow, passed):
    result, _steps = run(losses=[loss], allow=allow)
    assert result["passed"] is passed
    assert loss.pod in (result["findings"][0]["message"] if passed else result["msg"])


@pytest.mark.parametrize(("drill", "code"), [(PASSED, "trial_not_ended"), (failure("not_evicted"), "not_evicted")])
def test_a_trial_that_cannot_be_ended_fails_the_drill_and_says_when_it_expires(drill, code):
    result, _steps = run(drill=drill, end=failure("host_unreachable"))
    assert (result["passed"], result["code"]) == (False, code)
    assert "expire within 225 s: Because of host_unreachable" in result["msg"]


def test_the_trial_is_ended_even_if_the_drill_crashes():
    steps = []
    with pytest.raises(ZeroDivisionError):
        run(drill=lambda: 1 / 0, steps=steps)
    assert steps[-1] == "end"


def test_check_mode_runs_the_guards_of_staging_and_nothing_more():
    result, steps = run(check_mode=True)
    assert (steps, result["passed"], result["skipped"], result["staged"]) == ("propose stage", None, True, True)
    assert run(check_mode=True, stage=failure("unapplied_changes"))[0]["code"] == "unapplied_changes"


def test_the_story_tells_what_became_of_each_probe():
    hog = {"name": "hog", "outcome": "oom_killed", "seconds": 3.5, "disruption": "", "reason": "OOM", "message": " "}
    control = {**hog, "name": "control", "outcome": "running", "seconds": None, "reason": ""}
    result = kept("memory", "n", "evicted", failure("oom_killed", evidence={"pods": [hog, control]}))
    assert story(result) == [
        "FAILED memory on n: Because of oom_killed.",
        "hog: oom killed after 3.5 s (OOM)",
        "control: still running",
    ]
