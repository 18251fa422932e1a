"""What a run prints with Ansible's default callback, and the playbooks that only read when there is no inventory."""

import json
import re

import pytest
from support import sample_fleet
from support.offline_play import run_playbook
from support.scripted_server import scripted_server

GRACE = {"kubelet_max_pod_grace_period": 9}
THREE = {"a": {}, "b": {}, "c": {}}


def tasks(done):
    return re.findall(r"(?m)^TASK \[(.*)\]", done.output)


def test_a_rollout_prints_no_task_without_work_and_no_remark_on_nodes_that_were_left_out(run):
    chosen = "-e", "eviction_hosts=a,b,c"
    first, again = (run("configure", GRACE, *chosen, **THREE) for _ in range(2))
    assert (first.ok, len(first.output.splitlines()) <= 45) == (True, True), first.output
    assert (tasks(first).count("Work on the node"), "Work on the node" in tasks(again)) == (3, False)
    assert not re.search("skipping|No host covered|koordlet", first.output + again.output)
    assert "No host covered 3 of the cluster's 6 Nodes: cp, d, e" in run("configure", GRACE, **THREE).output


def test_drills_are_told_once_and_count_no_changes(run):
    done = run("verify", {"verify_kinds": "api"}, "-e", "eviction_hosts=a,b,c", **THREE)
    assert (done.ok, done.output.count(" api "), "1 drill passed, 0 failed." in done.output) == (True, 1, True)
    assert not re.search(r"skipping|\d changed", done.output)


@pytest.mark.parametrize("mode", [["--check"], []])
def test_hosts_with_the_same_diff_are_shown_together_before_the_summary(run, fleet, mode):
    def diff(name, value):
        sides = {"before": f"own: {name}\nshared: 1\ngrace: 0\n", "after": f"own: {name}\nshared: 1\ngrace: {value}\n"}
        return lambda *arguments: {**call(*arguments), "diff": sides, "restarted": True}

    call, answers = fleet.hosts.call, {"a": diff("a", 9), "b": diff("b", 5), "c": diff("c", 9)}
    fleet.hosts.call = lambda module, name, *more: answers[name](module, name, *more)
    done = run("configure", {**GRACE, "taints_list": "pool:NoSchedule"}, "--diff", *mode, **THREE)
    assert re.findall(r"(?m)^\+\+\+ after: (.*)", done.output) == [
        "kubelet of a, c, restarted",
        "kubelet of b, restarted",
    ]
    assert re.findall(r"(?m)^ (own: .*|shared: .*)", done.output) == ["shared: 1", "own: b", "shared: 1"]
    assert done.output.count('"a, b, c"') == 1
    assert done.output.index("Summary of") > done.output.rindex("+++")


def test_a_turn_that_ansible_itself_skips_keeps_the_next_node_from_changing(run, fleet):
    when = "inventory_hostname != 'a' or 'batch' not in ansible_play_name"
    done = run([{"import_playbook": "headroom.eviction.configure", "when": when}], GRACE, **THREE)
    assert (done.ok, fleet.hosts.changes) == (False, []), done.output


@pytest.fixture
def alone(tmp_path):
    """Runs a playbook with nothing but access to a cluster of three Nodes."""
    with scripted_server(tmp_path) as server:
        server.script = sample_fleet.scripted_cluster(["a", "b", "c"], {})
        env = {"K8S_AUTH_HOST": server.url, "K8S_AUTH_SSL_CA_CERT": server.ca_cert, "K8S_AUTH_API_KEY": "t0ken-t0ken"}
        yield lambda name, *options: run_playbook(tmp_path, f"headroom.eviction.{name}", None, *options, env=env)


def test_without_an_inventory_the_clusters_nodes_are_taken_and_chosen_among(alone, tmp_path):
    done = alone("audit", "-e", "audit_report_dir=out eviction_hosts=workers:!c")
    assert (done.ok, "takes 2 of the cluster's 3 Nodes" in done.output) == (True, True), done.output
    assert [node["name"] for node in json.loads((tmp_path / "out/audit.json").read_text())["nodes"]] == ["a", "b"]
    assert not re.search(r"skipping|\d changed|leaves out|koordlet", done.output)


def test_without_an_inventory_a_policy_is_judged_by_each_nodes_size_in_one_task(alone):
    done = alone("check", "-e", "kubelet_kube_reserved=memory=40Gi")
    assert (done.failed, "reserved_above_capacity on a, b, c" in done.output) == (["localhost"], True), done.output
    assert tasks(alone("check", "-e", "kubelet_kube_reserved=memory=1Gi")) == ["Report"]


@pytest.mark.parametrize(
    ("playbook", "options", "said"),
    [
        ("audit", ["-i", "mistyped.yml"], "no_hosts_matched"),
        ("audit", ["-e", "eviction_hosts=wrokers"], "Did you mean workers?"),
        ("audit", ["--limit", "a"], "--limit needs an inventory"),
        ("configure", ["-e", "taints_list=a:NoSchedule"], "no_hosts_matched"),
    ],
)
def test_the_clusters_nodes_never_stand_in_for_a_mistake_or_in_a_run_that_writes(alone, playbook, options, said):
    done = alone(playbook, *options)
    assert (done.ok, said in done.output) == (False, True), done.output


def test_files_and_the_artifact_are_delivered_by_a_run_that_fails(run, tmp_path):
    variables = {"eviction_report_host": "store", "awx_job_id": 7, "eviction_policy": {"kubelet": {"hard": "x"}}}
    variables["ansible_python_interpreter"] = "{{ ansible_playbook_python }}"
    env = {"ANSIBLE_SHOW_CUSTOM_STATS": "true", "ANSIBLE_REMOTE_TMP": str(tmp_path / "tmp")}
    done = run("check", {**variables, "check_report_dir": str(tmp_path / "a b")}, "--limit=a", env=env, a={}, store={})
    assert (done.failed, sorted(path.name for path in tmp_path.glob("a b/job-7/*"))) == (
        ["a"],
        ["check.json", "check.md", "check.xml"],
    )
    assert json.loads(done.output.partition("RUN: ")[2].splitlines()[0])["eviction_check"]["failed_hosts"] == ["a"]
    assert [*(tmp_path / "tmp").iterdir()] == []
