"""The roles in a user's own play, on the simulated cluster."""

import json
import re
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[3]
THREE = {"a": {}, "b": {}, "c": {}}
MAINTENANCE = "headroom.eviction.maintenance"


def play(*roles, **keywords):
    return [{"hosts": "all", "gather_facts": False, "roles": list(roles), **keywords}]


def half(name):
    return {"import_role": {"name": MAINTENANCE, "tasks_from": name}}


@pytest.fixture
def maintenance(tmp_path):
    """The role, with tasks that say where they run, and fail on a host that has `breaks`."""
    tasks = [{"debug": {"msg": "PATCHING {{ inventory_hostname }}"}}, {"fail": {}, "when": "breaks is defined"}]
    (tmp_path / "patch-and-reboot.yml").write_text(json.dumps(tasks))
    return {"role": MAINTENANCE, "maintenance_tasks": str(tmp_path / "patch-and-reboot.yml")}


@pytest.fixture
def closed(fleet):
    """Every set of nodes that has been cordoned at once, in order."""
    seen = [[]]
    fleet.on_request = lambda _request: seen[-1] == fleet.cluster.cordoned() or seen.append(fleet.cluster.cordoned())
    return lambda: ["".join(each) for each in seen if each]


def patched(done):
    return "".join(re.findall(r'"PATCHING (\w+)"', done.output))


def test_roles_take_module_defaults_and_play_variables_and_leave_out_hosts_that_did_not_enter(run, fleet):
    access = {"host": "{{ address }}", "ca_cert": fleet.server.ca_cert, "api_key": "t0ken-t0ken"}
    variables = {"address": fleet.server.url, "taints_list": ["{{ pool }}:NoSchedule"], "kubelet_soft": "{{ omit }}"}
    plays = play(
        {"role": "headroom.eviction.kubelet", "kubelet_hard": "memory.available<500Mi"},
        {"role": "headroom.eviction.taints", "when": "pool != 'spared'"},
        vars=variables,
        module_defaults={
            "group/headroom.eviction.all": access,
            "headroom.eviction.kubelet_eviction": {"context": "own"},
        },
        post_tasks=[
            {
                "assert": {"that": ["kubelet_result is changed", "taints_result.changed_nodes == ['b', 'c']"]},
                "when": "pool == 'x'",
            }
        ],
    )
    pools = {"a": {"pool": "spared"}, "b": {"pool": "x"}, "c": {"pool": "y"}}
    done = run(plays, {"unrelated": "{{ undefined }}"}, "-vvv", env=fleet.without_cluster, **pools)
    assert (done.ok, "t0ken" in done.output) == (True, False), done.output
    assert fleet.cluster.taints() == {"b": ["x"], "c": ["y"]}
    options = fleet.hosts.changes[0]["options"]
    assert (options["host"], options["context"], options["soft"]) == (fleet.server.url, "own", None)


def test_role_drain_gives_one_result_and_refuses_to_empty_a_pool(run, fleet):
    fleet.cluster.add_workload("web", 2, on="ab")
    assert "no_room" in run(play("headroom.eviction.drain"), {}, **dict.fromkeys(fleet.cluster.nodes)).output
    assert fleet.cluster.cordoned() == []
    after = [{"assert": {"that": "drain_result.cordoned == ['a', 'b']"}}]
    done = run(play({"role": "headroom.eviction.drain", "eviction_batch_size": 1}, post_tasks=after), {}, a={}, b={})
    assert (done.ok, "skipping" in done.output) == (True, False), done.output


@pytest.mark.parametrize(
    ("keywords", "size", "batches"),
    [({}, "", ["a", "c", "b"]), ({}, 2, ["a", "c", "b"]), ({"serial": 1}, "", ["a", "b", "c"])],
)
def test_maintenance_takes_one_node_at_a_time_and_zone_by_zone(
    run, fleet, maintenance, closed, keywords, size, batches
):
    for name, zone in zip("abc", "121"):
        fleet.cluster.add_node(name, zone=zone)
    fleet.cluster.add_workload("web", 3, on="abc")
    done = run(play(maintenance, **keywords), {"eviction_batch_size": size}, **THREE)
    assert (done.ok, closed(), patched(done)) == (True, batches, "".join(batches)), done.output
    assert (fleet.cluster.cordoned(), fleet.cluster.records()) == ([], {})


@pytest.mark.parametrize("culprit", ["a", "b"])
def test_maintenance_halts_where_the_tasks_fail_and_marks_only_that_host(run, fleet, maintenance, culprit):
    done = run(play(maintenance), {}, **{**THREE, culprit: {"breaks": True}})
    assert (done.failed, patched(done)[-1], fleet.cluster.cordoned()) == ([culprit], culprit, [culprit]), done.output


def test_maintenance_that_is_refused_on_one_node_begins_on_none(run, fleet, maintenance):
    fleet.cluster.add_workload("cache", 1, on="b", volumes=[{"name": "data", "emptyDir": {}}])
    done = run(play(maintenance), {}, **THREE)
    assert (done.failed, patched(done), "set drain_allow:" in done.output) == (["b"], "", True), done.output


def test_the_two_halves_need_a_batch_size_and_may_be_in_two_runs(run, fleet, closed):
    around = [half("begin"), {"debug": {"msg": "PATCHING {{ inventory_hostname }}"}}, half("end")]
    done = run(play(tasks=around), {}, **THREE)
    assert (done.ok, patched(done), closed(), "Give the play a serial" in done.output) == (False, "", [], True)
    done = run(play(tasks=around, serial=2), {}, **THREE)
    assert (done.ok, "ab" in closed(), closed()[-1], fleet.cluster.cordoned()) == (True, True, "c", []), done.output
    assert (run(play(tasks=around[:1]), {}, a={}).ok, fleet.cluster.cordoned()) == (True, ["a"])
    annotations = fleet.cluster.nodes["a"]["metadata"]["annotations"]
    annotations["headroom.eviction/run"] = re.sub(
        r'"renewed":[\d.]+', '"renewed":0', annotations["headroom.eviction/run"]
    )
    assert (run(play(tasks=around[2:]), {}, a={}).ok, fleet.cluster.cordoned(), fleet.cluster.records()) == (
        True,
        [],
        {},
    )


@pytest.mark.usefixtures("maintenance")
def test_the_manuals_example_of_maintenance_runs(run, fleet):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/drains.md").read_text())
    (example,) = (yaml.safe_load(block) for block in blocks if MAINTENANCE in block)
    fleet.cluster.add_workload("cache", 1, on="a", volumes=[{"name": "data", "emptyDir": {}}])
    done = run([{**example[0], "gather_facts": False}], {}, groups={"workers": {"hosts": {"a": {}, "b": {}}}})
    assert (done.ok, patched(done)) == (True, "ab"), done.output


def test_another_role_among_the_maintenance_tasks_works_under_the_same_hold(run, fleet, maintenance, tmp_path):
    tainting = {"include_role": {"name": "headroom.eviction.taints"}, "vars": {"taints_list": "patched:NoExecute"}}
    (tmp_path / "patch-and-reboot.yml").write_text(json.dumps([tainting]))
    done = run(play(maintenance), {}, a={}, b={})
    assert (done.ok, fleet.cluster.cordoned(), fleet.cluster.records()) == (True, [], {}), done.output
    assert fleet.cluster.taints() == {"a": ["patched"], "b": ["patched"]}


@pytest.mark.parametrize(("name", "runs"), [("end.yml", False), ("tasks/main.yml", False), ("tasks/patch.yml", True)])
def test_the_roles_own_file_never_runs_in_place_of_the_users(run, maintenance, closed, tmp_path, name, runs):
    (tmp_path / "tasks").mkdir()
    (tmp_path / name).write_text(json.dumps([{"import_tasks": maintenance["maintenance_tasks"]}]))
    done = run(play({**maintenance, "maintenance_tasks": name}), {}, a={})
    assert (done.ok, "no file of yours" in done.output) == (runs, not runs), done.output
    assert (patched(done), closed()) == (("a", ["a"]) if runs else ("", []))
