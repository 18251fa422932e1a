"""Whole playbooks under this ansible-core, with stand-ins for the kubelets and the API server."""

import json
import re
from functools import partial

import pytest
from support.objects import READY
from support.offline_play import Nodes, run_playbook
from support.scripted_server import scripted_server

HARD = {"kubelet_hard": "memory.available<500Mi"}


@pytest.fixture
def run(tmp_path):
    return partial(run_playbook, tmp_path)


@pytest.fixture
def cluster(tmp_path):
    with scripted_server(tmp_path) as server:
        server.script = Nodes("cp", "a", "b", "c", "d", "e")
        server.env = {
            "K8S_AUTH_HOST": server.url,
            "K8S_AUTH_SSL_CA_CERT": server.ca_cert,
            "K8S_AUTH_API_KEY": "t0ken-t0ken",
        }
        yield server


def fleet(variables, **hosts):
    return {"all": {"vars": variables, "hosts": hosts}}


def failed_hosts(output):
    return re.findall(r"(?m)^(\w+) +: .*failed=1", output)


def test_a_lost_pod_halts_the_rollout_under_any_strategy(run, cluster):
    lost = {"failed": True, "code": "pods_lost", "msg": "shop/web no longer runs."}
    policy = {**HARD, "taints_list": "never=applied:NoSchedule"}
    inventory = fleet(policy, cp={}, a={"in_check": {"changed": False}}, b={}, c={}, d={"for_real": lost}, e={})
    done = run(
        "headroom.eviction.configure",
        inventory,
        "-e",
        "eviction_batch_size=2",
        env={**cluster.env, "ANSIBLE_STRATEGY": "free", "ANSIBLE_ANY_ERRORS_FATAL": "true"},
    )
    assert [call["check"] for call in done.calls] == [True] * 6 + [False] * 3
    assert [call["batch"] for call in done.changes] == [["b"], ["c", "d"], ["c", "d"]]
    assert cluster.script.taints() == {}
    assert (done.ok, failed_hosts(done.output)) == (False, ["d"])
    assert "2 changed, 0 unchanged, 0 refused, 3 not reached, 1 failed." in done.output
    assert "failed: d (pods_lost: shop/web no longer runs.)" in done.output


def test_a_refused_and_an_unreachable_host_keep_all_from_changing_and_end_the_playbook(run):
    refusal = {"failed": True, "changed": False, "code": "already_breached", "msg": "It would fire at once."}
    inventory = fleet(HARD, a={}, b={"in_check": "unreachable"}, c={"in_check": refusal})
    plays = [{"import_playbook": "headroom.eviction.configure"}, {"hosts": "all", "name": "Afterwards"}]
    done = run(plays, inventory, env={"ANSIBLE_STRATEGY": "host_pinned"})
    assert (done.ok, done.changes) == (False, [])
    assert "without access to a cluster: 0 changed, 0 unchanged, 1 refused, 2 not reached." in done.output
    assert "not reached: b (host_unreachable: No route to the host)" in done.output
    assert "Afterwards" not in done.output


def test_two_imports_then_a_revert_keep_to_their_own_hosts_and_variables(run, cluster):
    def imported(name, **variables):
        return {"import_playbook": f"headroom.eviction.{name}", "vars": variables}

    results = {
        "that": [
            "kubelet_result is changed",
            "kubelet_result.tmp is not exists",
            "taints_result.changed_nodes == ['c']",
        ]
    }
    plays = [
        imported(
            "configure", eviction_hosts=["cp", "b", "a"], taints_list="{{ inventory_hostname }}:NoSchedule", **HARD
        ),
        imported("configure", eviction_hosts="alias", kubelet_max_pod_grace_period=9, taints_list="second:NoSchedule"),
        {"hosts": "alias", "gather_facts": False, "tasks": [{"assert": results}]},
        imported("revert", eviction_hosts="alias,b"),
    ]
    held = {"taints_exclusive": True, "taints_max_evictions": 3, "kubelet_revert_after": "1h", "found_node": "c"}
    done = run(plays, fleet({}, a={}, b={}, cp={}, alias=held), env=cluster.env)
    assert done.ok, done.output
    assert [call["host"] for call in done.changes] == ["b", "a", "cp", "alias", "alias", "b"]
    assert [call["options"]["state"] for call in done.changes[-2:]] == ["absent", "absent"]
    assert "revert_after" not in done.changes[-2]["options"]
    assert cluster.script.taints() == {"a": ["a"], "cp": ["cp"]}
    assert re.findall(r"Summary of (\w+) on \S+.*: (\d) changed", done.output) == [
        ("configure", "3"),
        ("configure", "1"),
        ("revert", "2"),
    ]
    assert "No host covered 5 of the cluster's 6 Nodes: a, b, cp, d, e" in done.output


def test_roles_take_module_defaults_and_play_variables_and_leave_out_hosts_that_did_not_enter(run, cluster):
    access = {"host": "{{ address }}", "ca_cert": cluster.ca_cert, "api_key": "t0ken-t0ken"}
    play = {
        "hosts": "all",
        "gather_facts": False,
        "vars": {
            "address": cluster.url,
            "taints_list": ["{{ pool }}:NoSchedule"],
            "kubelet_soft": "{{ omit }}",
            **HARD,
        },
        "module_defaults": {
            "group/headroom.eviction.all": access,
            "headroom.eviction.kubelet_eviction": {"context": "own"},
        },
        "roles": ["headroom.eviction.kubelet", {"role": "headroom.eviction.taints", "when": "pool != 'spared'"}],
    }
    done = run([play], fleet({"unrelated": "{{ undefined }}"}, a={"pool": "spared"}, b={"pool": "x"}, c={"pool": "y"}))
    assert done.ok, done.output
    assert cluster.script.taints() == {"b": ["x"], "c": ["y"]}
    options = done.changes[0]["options"]
    assert (options["host"], options["context"], options.get("soft")) == (cluster.url, "own", None)


def test_a_pattern_that_chooses_no_host_fails_with_a_summary_under_a_limit(run):
    inventory = {"workers": {"hosts": {"a": {}, "b": {}}}}
    done = run("headroom.eviction.drain", inventory, "-e", "eviction_hosts=wrokers", "--limit", "b")
    assert not done.ok
    assert "Did you mean workers?" in done.output
    assert "Summary of drain" in done.output


def test_a_misspelt_variable_stops_the_run_before_any_host_is_looked_at(run):
    done = run("headroom.eviction.configure", fleet(HARD, a={}, b={}), "-e", json.dumps({"eviction_host": "a"}))
    assert (done.ok, done.calls) == (False, [])
    assert "did you mean eviction_hosts?" in done.output


def test_a_soak_that_finds_trouble_on_an_earlier_node_halts_and_takes_back_in_reverse(run, cluster, tmp_path):
    def script(request):
        calls = (tmp_path / "calls").read_text()
        if '"host": "b", "check": false' in calls:
            nodes.stored["a"]["status"]["conditions"] = [*READY, {"type": "DiskPressure", "status": "True"}]
        return nodes(request)

    nodes, cluster.script = cluster.script, script
    for stored in nodes.stored.values():
        stored["status"] = {"conditions": READY}
    care = {"eviction_soak": "0.1", "eviction_rollback": "yes", "taints_list": "never:NoSchedule", **HARD}
    earlier = {"for_real": {"owned_before": {"max_pod_grace_period": 5}}}
    done = run(
        "headroom.eviction.configure",
        fleet(care, a=earlier, b={"for_real": {"owned_before": {}}}, c={}),
        env=cluster.env,
    )
    assert [(call["host"], call["options"]["state"]) for call in done.changes] == [
        ("a", "present"),
        ("b", "present"),
        ("b", "absent"),
        ("a", "present"),
    ], done.output
    back = done.changes[-1]["options"]
    assert (back["max_pod_grace_period"], back["hard"], back["exclusive"]) == (5, "", True)
    assert (done.ok, failed_hosts(done.output), nodes.taints()) == (False, ["a"], {})
    assert "failed: a (soak_failed: New since the change: pressure: it has DiskPressure." in done.output
    assert "changed: b (kubelet, taken back" in done.output


@pytest.mark.parametrize(
    ("variable", "said"),
    [
        ("eviction_drain=true", "is not one of never, when_needed, always"),
        ("eviction_soak=soon", "eviction_soak"),
        ("eviction_zone_label=topology.kubernetes.io/zoen", "Did you mean topology.kubernetes.io/zone?"),
    ],
)
def test_a_mistake_in_how_to_roll_out_changes_nothing(run, cluster, variable, said):
    cluster.script.stored["a"]["metadata"]["labels"] = {"topology.kubernetes.io/zone": "z"}
    done = run("headroom.eviction.configure", fleet(HARD, a={}, b={}), "-e", variable, env=cluster.env)
    assert (done.ok, done.changes, said in done.output) == (False, [], True), done.output


def test_hosts_without_a_kubelet_policy_get_no_task_of_their_own_and_still_a_result(run, cluster):
    inventory = fleet({"taints_list": "pool:NoSchedule"}, a={}, b={"taints_wait": False}, c=HARD)
    after = {"hosts": "a,b", "gather_facts": False, "tasks": [{"assert": {"that": "kubelet_result is skipped"}}]}
    done = run([{"import_playbook": "headroom.eviction.configure"}, after], inventory, env=cluster.env)
    assert done.ok, done.output
    assert (list(cluster.script.taints()), "skipping: [b]" in done.output) == (["a", "b", "c"], False)


def test_an_import_whose_hosts_lie_outside_the_limit_taints_no_host_of_the_import_before(run, cluster):
    plays = [
        {"import_playbook": "headroom.eviction.configure", "vars": {"eviction_hosts": host, "taints_list": taint}}
        for host, taint in (("a", "own:NoSchedule"), ("b", "other:NoSchedule"))
    ]
    done = run(plays, fleet({}, a={}, b={}), "--limit", "a", env=cluster.env)
    assert (done.ok, cluster.script.taints()) == (True, {"a": ["own"]}), done.output


def test_the_host_on_which_the_plan_is_made_is_still_one_of_which_nothing_is_asked(run):
    inventory = {"all": {"hosts": {"a": {}}, "children": {"elsewhere": {"vars": HARD}}}}
    done = run("headroom.eviction.configure", inventory)
    assert (done.ok, "unchanged: a (nothing is asked of it)" in done.output) == (True, True), done.output
