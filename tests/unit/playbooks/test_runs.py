"""Whole playbooks under this ansible-core, on the simulated cluster."""

import json
import re

import pytest
from support.fleet_simulation.hosts import BAD, UNREACHABLE

#: It can have no effect by itself, so its canary needs no time.
GRACE = {"kubelet_max_pod_grace_period": 9}
TWO = {"a": {}, "b": {}}


def changed(fleet):
    return [call["host"] for call in fleet.hosts.changes]


def imported(name, **variables):
    return {"import_playbook": f"headroom.eviction.{name}", "vars": variables}


def test_a_lost_pod_halts_the_rollout_under_any_strategy_and_takes_it_back(run, fleet):
    lost = {"failed": True, "changed": True, "rolled_back": False, "code": "pods_lost", "cause": "shop/web is gone."}
    fleet.hosts.answers["d", "real"] = {**lost, "msg": "d: shop/web is gone. The change stays in force."}
    fleet.hosts.settings["a"] = {"evictionMaxPodGracePeriod": 9}
    env = {**fleet.env, "ANSIBLE_STRATEGY": "free", "ANSIBLE_ANY_ERRORS_FATAL": "true"}
    hosts = dict.fromkeys(fleet.cluster.nodes)
    options = "-e", "eviction_batch_size=2", "--forks=1"
    done = run("configure", {**GRACE, "taints_list": "never:NoSchedule"}, *options, env=env, **hosts)
    assert changed(fleet) == list("bcdcdb"), done.output
    assert ([name for name, own in fleet.hosts.settings.items() if own], fleet.cluster.taints()) == (["a"], {})
    assert (done.ok, done.failed, done.unreachable) == (False, ["d"], [])
    assert "0 changed, 0 unchanged, 0 refused, 3 not reached, 1 failed, 2 taken back." in done.output
    assert "failed: d (pods_lost: shop/web is gone. It was taken back.)" in done.output
    assert "stays in force" not in done.output


def test_a_host_that_its_batchs_casualty_stops_is_not_blamed(run, fleet):
    lost = {"failed": True, "changed": True, "rolled_back": False, "code": "pods_lost", "msg": "shop/web is gone."}
    fleet.hosts.answers["b", "real"] = lost
    done = run("configure", GRACE, "-e", "eviction_batch_size=2", "--forks=1", **TWO, c={})
    assert (done.failed, "not reached: c (the run stopped first)" in done.output) == (["b"], True), done.output


def test_a_refused_and_two_unreachable_hosts_keep_all_from_changing_and_end_the_playbook(run, fleet):
    refusal = {"failed": True, "code": "already_breached", "msg": "It would fire at once."}
    fleet.hosts.answers |= {("b", "check"): UNREACHABLE, ("c", "check"): refusal, ("d", "check"): UNREACHABLE}
    plays = [imported("configure"), {"hosts": "all", "name": "Afterwards"}]
    done = run(plays, GRACE, env={**fleet.without_cluster, "ANSIBLE_STRATEGY": "host_pinned"}, **TWO, c={}, d={})
    assert (done.ok, changed(fleet), done.failed, done.unreachable) == (False, [], ["c"], ["b", "d"])
    assert "without access to a cluster: 0 changed, 0 unchanged, 1 refused, 3 not reached." in done.output
    assert "not reached: b, d (host_unreachable: Failed to connect: No route to host)" in done.output
    assert done.output.index("Summary of") > done.output.index("fatal: [c]")
    assert "set eviction_skip: [unreachable]" in done.output
    assert "Afterwards" not in done.output


def test_skipped_hosts_let_the_others_go_on_and_still_fail_the_run(run, fleet):
    fleet.hosts.answers["a", "check"] = UNREACHABLE
    variables = {**GRACE, "eviction_skip": "unreachable, refused", "taints_list": "pool:NoSchedule"}
    done = run("configure", variables, **TWO, c={"kubelet_hard": "nonsense"}, d={"ansible_connection": "absent"})
    assert (done.ok, done.failed, done.unreachable) == (False, ["c", "d"], ["a"]), done.output
    assert (changed(fleet), fleet.cluster.taints(), fleet.cluster.records()) == (["b"], {"b": ["pool"]}, {})


def test_two_imports_then_a_revert_keep_to_their_own_hosts_and_variables(run, fleet):
    fleet.hosts.nodes["alias"] = "c"
    plays = [
        imported(
            "configure", eviction_hosts=["cp", "b", "a"], taints_list="{{ inventory_hostname }}:NoSchedule", **GRACE
        ),
        imported("configure", eviction_hosts="alias", taints_list="second:NoSchedule", **GRACE),
        imported("revert", eviction_hosts="alias,b"),
    ]
    held = {"taints_exclusive": True, "taints_max_evictions": 3, "kubelet_revert_after": "1h"}
    done = run(plays, {}, **TWO, cp={}, alias=held)
    assert done.ok, done.output
    assert changed(fleet) == ["b", "a", "cp", "alias", "alias", "b"]
    assert [(call["options"]["state"], call["options"]["revert_after"]) for call in fleet.hosts.changes[-2:]] == [
        ("absent", None)
    ] * 2
    assert (fleet.cluster.taints(), fleet.cluster.records()) == ({"a": ["a"], "cp": ["cp"]}, {})
    counts = re.findall(r"Summary of (\w+) on \S+.*: (\d) changed", done.output)
    assert counts == [("configure", "3"), ("configure", "1"), ("revert", "2")]
    assert "changed: alias (kubelet, on trial for 1h0m0s, taints)" in done.output
    assert "No host covered" not in done.output


def test_a_pattern_that_chooses_no_host_fails_with_a_summary_under_a_limit(run):
    done = run("drain", {}, "-e", "eviction_hosts=wrokers", "--limit", "b", groups={"workers": {"hosts": TWO}})
    assert not done.ok
    assert "Did you mean workers?" in done.output
    assert "Summary of drain" in done.output


def test_a_misspelt_variable_stops_the_run_before_any_host_is_looked_at_and_blames_none(run, fleet):
    done = run("configure", GRACE, "-e", json.dumps({"eviction_host": "a"}), **TWO)
    assert (done.ok, fleet.hosts.calls, done.failed) == (False, [], ["localhost"])
    assert "did you mean eviction_hosts?" in done.output


def test_a_soak_that_finds_pressure_on_an_earlier_node_halts_and_takes_back_in_reverse(run, fleet):
    def press(_request):
        if changed(fleet) == ["a", "b"]:
            fleet.cluster.machines["a"].pressure_from = 0

    fleet.on_request, fleet.hosts.settings["a"] = press, {"evictionMaxPodGracePeriod": 5}
    done = run("configure", {**GRACE, "eviction_soak": "0.1", "taints_list": "never:NoSchedule"}, **TWO, c={})
    assert changed(fleet) == ["a", "b", "b", "a"], done.output
    assert (fleet.hosts.settings["a"], fleet.hosts.settings["b"]) == ({"evictionMaxPodGracePeriod": 5}, {})
    assert (done.ok, done.failed, fleet.cluster.taints()) == (False, ["a"], {})
    assert "failed: a (soak_failed: New since the change: pressure: it has MemoryPressure. It was" in done.output
    assert "taken back: b" in done.output


def test_a_halt_in_one_slice_stops_the_others_and_later_jobs_until_someone_says_so(run, fleet):
    def job(number, *options, **hosts):
        names = dict.fromkeys(("awx_job_template_name", "awx_workflow_job_name"), "Eviction configure")
        return run("configure", {**names, "awx_workflow_job_id": number}, *options, **hosts)

    assert "soak_failed" in job(1, a=BAD).output
    assert [job(1, b=GRACE).failed, job(2, b=BAD).failed, changed(fleet)] == [["b"], ["b"], ["a", "a"]]
    assert "soak_failed" in job(3, "-e", "eviction_allow=rollout_halted", b=BAD).output


@pytest.mark.parametrize(
    ("variable", "said"),
    [
        ("eviction_drain=true", "is not one of never, when_needed, always"),
        ("eviction_batch_size=ten", "eviction_batch_size: 'ten'"),
        ("eviction_zone_label=topology.kubernetes.io/zoen", "Did you mean topology.kubernetes.io/zone?"),
    ],
)
def test_a_mistake_in_how_to_roll_out_changes_nothing(run, fleet, variable, said):
    fleet.cluster.add_node("a", zone="z")
    done = run("configure", GRACE, "-e", variable, **TWO)
    assert (done.ok, changed(fleet), said in done.output) == (False, [], True), done.output


def test_hosts_without_a_kubelet_policy_get_no_task_of_their_own(run, fleet):
    done = run("configure", {"taints_list": "pool:NoSchedule"}, a={}, b={"taints_max_evictions": 1}, c=GRACE)
    assert done.ok, done.output
    assert (list(fleet.cluster.taints()), "[b]" in done.output) == (["a", "b", "c"], False)


def test_an_import_whose_hosts_lie_outside_the_limit_taints_no_host_of_the_import_before(run, fleet):
    plays = [imported("configure", eviction_hosts=host, taints_list=f"{key}:NoSchedule") for host, key in ("ax", "by")]
    done = run(plays, {}, "--limit", "a", **TWO)
    assert (done.ok, fleet.cluster.taints()) == (True, {"a": ["x"]}), done.output


def test_the_host_on_which_the_plan_is_made_is_still_one_of_which_nothing_is_asked(run, fleet):
    done = run("configure", {}, env=fleet.without_cluster, groups={"elsewhere": {"vars": GRACE}}, a={})
    assert (done.ok, "unchanged: a (nothing is asked of it)" in done.output) == (True, True), done.output


def test_a_tag_runs_a_whole_import_or_fails_the_run(run, fleet):
    done = run("configure", GRACE, "--tags", "kubelet", **TWO)
    assert (done.ok, changed(fleet), "runs whole or not at all" in done.output) == (False, [], True)
    plays = [{**imported("configure", eviction_hosts=host), "tags": [host]} for host in ("a", "b", "c")]
    done = run(plays, GRACE, "--tags", "b", **TWO, c={})
    assert (done.ok, changed(fleet), done.output.count("Summary of")) == (True, ["b"], 1), done.output


def test_no_variable_steers_a_run_by_merely_existing(run, fleet):
    strays = dict.fromkeys(["eviction_reverting", "kubelet_result", "verify_results", "drain_result"], "false")
    done = run("configure", GRACE, "-e", json.dumps(strays), a={})
    assert (done.ok, fleet.hosts.settings["a"]) == (True, {"evictionMaxPodGracePeriod": 9}), done.output


def test_check_mode_says_of_no_host_that_it_was_changed(run, fleet):
    variables = {**GRACE, "taints_list": "pool:NoSchedule"}
    assert "would change: a, b (kubelet, taints)" in run("configure", variables, "--check", **TWO).output
    fleet.hosts.answers["b", "check"] = {"failed": True, "code": "already_breached", "msg": "It would fire."}
    done = run("configure", variables, "--check", **TWO)
    assert "refused: b (already_breached: It would fire.)\n  not reached: a (the run would stop first)" in done.output
    assert [
        request for request in fleet.server.requests if request.method != "GET" and "stand-in" not in request.path
    ] == []


def test_each_host_is_drained_with_its_own_options_and_a_refusal_names_the_variable(run, fleet):
    fleet.cluster.add_workload("cache", 2, on="ab", volumes=[{"name": "data", "emptyDir": {}}])
    done = run("drain", {}, "-e", "eviction_hosts=a,b", a={"drain_allow": ["emptydir_data"]}, b={})
    assert (done.failed, fleet.cluster.removed, fleet.cluster.cordoned()) == (["b"], [], [])
    assert "set drain_allow: [emptydir_data]" in done.output
    done = run("drain", {"drain_allow": "emptydir_data"}, "-e", "eviction_hosts=a,b", **TWO)
    assert (done.ok, "Cordoned now: a, b" in done.output) == (True, True), done.output


def test_verify_goes_past_a_failed_drill_and_halts_at_a_lost_pod(run, fleet):
    failed = {"failed": True, "passed": False, "code": "not_evicted", "msg": "It stayed."}
    lost = {**failed, "code": "workload_disturbed", "lost_pods": [{"pod": "shop/web", "uid": "1"}]}
    fleet.hosts.answers |= {("a", "real"): failed, ("c", "real"): lost}
    fleet.cluster.forbidden.append("PATCH")  # as for the account of the drills
    hosts = {**TWO, "c": {}, "d": {}}
    done = run("verify", {"verify_kinds": "api", "verify_scope": "all"}, **hosts)
    assert (done.failed, [call["host"] for call in fleet.hosts.calls]) == (["a", "c"], ["a", "b", "c"]), done.output
    assert "not reached: d (the run stopped first)" in done.output
    assert (
        "rollout_halted" in run("verify", {"verify_kinds": "api", "verify_scope": "all"}, **hosts).output,
        len(fleet.hosts.calls),
    ) == (
        True,
        3,
    )


def test_a_turn_that_a_condition_skips_fails_the_run_and_is_not_made_up_for(run, fleet):
    plays = [{**imported("configure"), "when": "ansible_play_name != 'Work on the next batch, if any'"}]
    done = run(plays, {"taints_list": "retired:NoExecute"}, **TWO)
    assert (done.failed, fleet.cluster.taints(), "rollout_incomplete" in done.output) == (["a", "b"], {}, True), (
        done.output
    )


def test_koordlets_thresholds_are_checked_with_the_gates_of_the_same_policy(run, fleet):
    fleet.cluster.add_koordlet()
    thresholds = {"thresholds": {"enable": True, "memoryEvictThresholdPercent": 80, "memoryEvictLowerPercent": 75}}
    policies = [{"koordlet": {**thresholds, **gates}} for gates in ({}, {"feature_gates": {"BEMemoryEvict": True}})]
    runs = [run("configure", {"eviction_policy": policy}, "--check", a={}) for policy in policies]
    assert [(done.ok, "no eviction gate" in done.output) for done in runs] == [(True, True), (True, False)], runs[
        0
    ].output


def test_a_check_of_drills_that_need_only_the_api_gives_no_host_a_task_and_still_blames_the_right_one(run, fleet):
    fleet.hosts.answers["b", "check"] = {"failed": True, "code": "workload_at_risk", "msg": "shop/web would go."}
    done = run("verify", {"verify_kinds": "taint", "verify_scope": "all"}, "--check", **TWO, c={})
    assert (done.failed, "[c]" in done.output) == (["b"], False), done.output
    assert sorted(call["host"] for call in fleet.hosts.calls) == ["a", "b", "c"]


def test_the_audit_is_red_by_default_while_a_dropped_koordlet_part_is_in_force(run, fleet):
    fleet.cluster.add_koordlet()
    assert run("configure", {"eviction_policy": {"koordlet": {"intervals": {"cpu_evict_interval": 7}}}}, a={}).ok
    emptied = {"eviction_policy": {}, "audit_read_hosts": False}
    done = run("audit", emptied, **TWO)
    assert "koordlet[cpu_evict_interval] is 7, but 1 is wanted" in done.output, done.output
    assert "failed: a (audit_failed: node_unreadable, drift.)" in done.output
    assert "1 changed, 1 unchanged" in run("configure", emptied, **TWO).output
    assert "drift" not in run("audit", emptied, **TWO).output


@pytest.mark.parametrize(
    ("playbook", "given", "code"),
    [
        ("configure", "kubelet_hard=memory.available<1Gi", "variable_overruled"),
        ("audit", "taints_list=pool:NoSchedule", "variable_overruled"),
        ("check", "koordlet_mode=api", "variable_overruled"),
        ("explain", "explain_victim=x", "unknown_variable"),
        ("configure", "taints_everything=x", "unknown_variable"),
    ],
)
def test_a_variable_that_is_given_for_the_run_and_can_have_no_effect_is_an_error(run, fleet, playbook, given, code):
    done = run(playbook, {"eviction_policy": {"taints": "own:NoSchedule"}}, "-e", given, a={})
    assert (done.ok, code in done.output, fleet.cluster.taints()) == (False, True, {}), done.output
