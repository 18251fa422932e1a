"""Each job template in the order of a rollout, with survey answers as its input and a token as its only credential."""

import base64
import json
import shutil
import subprocess
from types import SimpleNamespace

import ansible_runner
import pytest
from support.awx import JOBS, ROOT, WORKFLOW, account, extra_variables, inventory_script, questions
from support.node import Node

TAINT = {"key": "scenario/awx", "value": "yes", "effect": "PreferNoSchedule"}
INHERITED = ("PATH", "HOME", "LANG", "ANSIBLE_COLLECTIONS_PATH", "CONTAINERS_CONF", "XDG_RUNTIME_DIR")


@pytest.fixture(scope="module")
def node(lab):
    return lab.workers[0]


@pytest.fixture
def launch(lab, node, tmp_path_factory, monkeypatch):
    """Run a job template as AWX does, and require that its token is nowhere in what AWX would keep."""
    view = json.loads(lab.kubectl("config", "view", "--raw", "--minify", "-o=json"))["clusters"][0]["cluster"]
    environ = {name: lab.env[name] for name in INHERITED if name in lab.env}

    def export(source):
        command = ["ansible-inventory", "--list", "--export", "-i", source, "--playbook-dir", source.parent]
        return json.loads(
            subprocess.run(command, env=environ, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
        )

    def run(job, answers, *options, holder=None, variables=None, project=ROOT, part=(1, 1)):
        """`variables` are given at launch beside the survey, and `part` is a slice's number and their count."""
        template, folder = JOBS[job], tmp_path_factory.mktemp(job)
        answers = {"eviction_hosts": node, **answers}
        assert set(answers) <= set(questions(template))
        own = {"awx_job_id": 7, "awx_job_template_name": template["name"]}
        if part[1] > 1:
            own |= {"awx_workflow_job_id": 6, "awx_workflow_job_name": template["name"]}
        for name in ("env", "inventory"):
            (folder / name).mkdir()
        (folder / "env/extravars").write_text(extra_variables({**answers, **(variables or {}), **own}))
        source = lab.dir / "inventory.yml" if project == ROOT else project / "inventory/hosts.yml"
        (folder / "inventory/hosts").write_text(inventory_script(export(source), *part))
        (folder / "inventory/hosts").chmod(0o700)
        token = lab.kubectl("-n", "headroom-eviction", "create", "token", holder or account(template)).strip()
        (folder / "ca.crt").write_bytes(base64.b64decode(view["certificate-authority-data"]))
        credential = {
            "K8S_AUTH_HOST": view["server"],
            "K8S_AUTH_API_KEY": token,
            "K8S_AUTH_VERIFY_SSL": "True",
            "K8S_AUTH_SSL_CA_CERT": str(folder / "ca.crt"),
        }
        with monkeypatch.context() as patch:
            patch.setattr("os.environ", dict(environ))  # ansible-runner passes on its own environment
            runner = ansible_runner.run(
                private_data_dir=str(folder),
                project_dir=str(project),
                playbook=template["playbook"],
                inventory=str(folder / "inventory/hosts"),
                envvars={**credential, "ANSIBLE_PIPELINING": "true"},
                cmdline=" ".join(["-u root --become --diff", *options]),
                forks=template["forks"],
                verbosity=3,
                suppress_env_files=True,
                timeout=600,
                quiet=True,
            )
        # `command` is ansible-runner's record of the environment that it was given, which AWX masks itself.
        kept = [path for path in folder.rglob("*") if path.is_file() and path.name != "command"]
        assert any(path.name == "stdout" for path in kept)
        assert [path for path in kept if token.rpartition(".")[2].encode() in path.read_bytes()] == []
        events = list(runner.events)
        (recap,) = (event["event_data"] for event in events if event["event"] == "playbook_on_stats")
        outcomes = [(event["event"], event.get("event_data", {}).get("res", {})) for event in events]
        output = "\n".join(event.get("stdout", "") for event in events)
        assert "errantly" not in output
        return SimpleNamespace(
            output=output,
            ok=runner.status == "successful",
            artifacts=recap["artifact_data"],
            failures=[result for kind, result in outcomes if kind == "runner_on_failed"],
        )

    return run


@pytest.fixture
def project(lab, tmp_path):
    """The example of a user's own repository, with the lab's nodes in place of its own."""
    copy = shutil.copytree(ROOT / "awx/project", tmp_path / "project")
    shutil.copy(lab.dir / "inventory.yml", copy / "inventory/hosts.yml")
    return copy


def taints(lab, node):
    return lab.get("nodes", node)["spec"].get("taints", [])


def test_audit_publishes_its_summary_and_copies_its_report_to_another_host(lab, play, node, launch):
    keeper = Node(lab, play, lab.workers[1])
    answers = {"audit_fail_on": "unreadable", "audit_read_hosts": "true", "audit_report_dir": "/tmp/awx-reports"}
    job = launch("audit", {**answers, "eviction_report_host": keeper.name})
    assert job.ok, job.failures
    listing = keeper.shell("cd /tmp/awx-reports && ls job-7 && cat audit.prom && rm -r /tmp/awx-reports").splitlines()
    assert {"audit.html", f'headroom_eviction_node_read{{node="{node}"}} 1'} <= set(listing)
    summary = job.artifacts["eviction_audit"]
    assert summary["passed"] is True
    assert summary["nodes"]["total"] == 1
    assert "koordlet_unknown" not in summary["findings"]


def test_recommend_publishes_each_pools_policy(launch):
    job = launch("recommend", {"recommend_period": "1 s", "recommend_surge_rate": "20 MiB/s"})
    assert job.ok, job.failures
    assert [code for code in ("pods_not_read", "history_not_read", "host_unreadable") if code in job.output] == []
    (pool,) = job.artifacts["eviction_recommend"].values()
    assert pool["policy"]["kubelet"]["hard"]["memory.available"] in job.output


def test_risk_ranks_a_pod_of_the_chosen_namespace(lab, node, launch, namespace):
    lab.start(lab.pod(namespace, "resident", node))
    job = launch("risk", {"risk_namespaces": f"{namespace}\r\n"})
    assert job.ok, job.failures
    assert (job.artifacts["eviction_risk"]["pods"], [*job.artifacts["eviction_risk"]["namespaces"]]) == (1, [namespace])


def test_explain_needs_only_the_reader_and_notices_a_misspelt_namespace(launch):
    job = launch("explain", {"explain_since": "1 hour", "explain_namespaces": "kube-system\r\ndefualt"})
    assert job.ok, job.failures
    assert "no namespace defualt" in job.output
    assert "Without the nodes' events" not in job.output
    assert "total" in job.artifacts["eviction_explain"]


def test_the_reader_is_granted_nothing_but_reading(lab):
    def granted(name, namespace):
        user = f"--as=system:serviceaccount:headroom-eviction:{name}"
        review = {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectRulesReview",
            "spec": {"namespace": namespace},
        }
        answer = json.loads(lab.kubectl("create", user, "--validate=false", "-o=json", "-f-", stdin=json.dumps(review)))
        rules = answer["status"]["resourceRules"]
        return {(verb, resource) for rule in rules for verb in rule["verbs"] for resource in rule["resources"]}

    for namespace in ("default", "kube-system", "headroom-eviction", "headroom-eviction-drills"):
        reader = granted("reader", namespace)
        assert {verb for verb, _resource in reader - granted("default", namespace)} == {"get", "list"}
        assert granted("kubelet-exec", namespace) - reader == {("get", "nodes/proxy")}


def test_configure_with_the_audits_token_changes_nothing(lab, node, launch):
    before = lab.configz(node)
    job = launch("configure", {"kubelet_hard": "memory.available<120Mi"}, holder="kubelet-exec")
    assert {failure.get("code") for failure in job.failures} == {"forbidden"}
    assert lab.configz(node) == before


def test_the_plan_shows_the_policy_of_the_users_own_project_and_changes_nothing(lab, node, launch, project):
    before = lab.configz(node), taints(lab, node)
    job = launch("configure", {}, "--check", project=project)
    assert job.ok, job.failures
    for shown in ("+evictionHard[memory.available]: 500Mi", "pool=general:PreferNoSchedule", "1 would change"):
        assert shown in job.output
    assert (lab.configz(node), taints(lab, node)) == before


@pytest.mark.soak
def test_drift_passes_the_workflows_first_audit_and_fails_any_other(launch, project):
    first = WORKFLOW["related"]["workflow_nodes"][0]
    job = launch("audit", {}, variables=first["extra_data"], project=project)
    assert (job.ok, "drift" in job.artifacts["eviction_audit"]["findings"]) == (True, True), job.output
    job = launch("audit", {}, project=project)
    assert (job.ok, job.artifacts["eviction_audit"]["passed"]) == (False, False), job.output


@pytest.mark.soak
def test_alerts_writes_rules_for_the_projects_policy(launch, project):
    job = launch("alerts", {}, holder="default", project=project)
    assert (job.ok, "KubeletEvicting" in job.artifacts["eviction_alerts"]["alerts"]) == (True, True), job.output


@pytest.mark.soak
def test_check_judges_the_projects_policy(launch, project):
    job = launch("check", {"check_upgrade_to": "1.35"}, holder="default", project=project)
    assert (job.ok, job.artifacts["eviction_check"]["hosts"]["ok"]) == (True, 1), job.output


def test_check_judges_a_policy_that_is_typed(launch, project):
    typed = {"eviction_policy": "kubelet:\r\n  system_reserved: memory = 40 GiB\r\n"}
    job = launch("check", typed, holder="default", project=project)
    assert (job.ok, job.artifacts["eviction_check"]["findings"]) == (False, {"reserved_above_capacity": 1}), job.output


def test_an_answer_that_looks_like_a_template_stays_text(launch):
    job = launch("configure", {"kubelet_hard": "memory.available<{{ 100 + 20 }}Mi"}, "--check")
    assert job.failures[0]["code"] == "invalid_value"
    assert "{{ 100 + 20 }}" in job.failures[0]["msg"]


@pytest.mark.parametrize(
    "job", ["configure", *(pytest.param(job, marks=pytest.mark.soak) for job in ("audit", "verify"))]
)
def test_a_slice_without_a_chosen_host_passes_and_says_so(lab, launch, job):
    only_the_control_plane = (1, len(lab.workers) + 1)
    done = launch(job, {"eviction_hosts": "workers"}, part=only_the_control_plane)
    assert done.ok, done.failures
    assert "Nothing was done" in done.output


@pytest.mark.soak
def test_a_slice_of_control_planes_passes_the_drills_that_leave_them_out(lab, launch):
    job = launch("verify", {"eviction_hosts": "", "verify_kinds": ["api"]}, part=(1, len(lab.workers) + 1))
    assert job.ok, job.failures


@pytest.mark.soak
def test_a_slice_of_hosts_without_a_policy_passes_if_another_slices_hosts_have_one(lab, launch, project):
    job = launch("configure", {"eviction_hosts": ""}, project=project, part=(1, len(lab.workers) + 1))
    assert job.ok, job.failures
    assert f"unchanged: {lab.control_plane} (nothing is asked of it)" in job.output


@pytest.mark.soak
def test_a_misspelt_group_fails_a_slice_too(launch):
    job = launch("audit", {"eviction_hosts": "wrokers"}, part=(1, 2))
    assert [failure["code"] for failure in job.failures] == ["no_hosts_matched"]


def test_configure_takes_answers_as_they_are_typed(lab, node, launch):
    answers = {
        "kubelet_hard": "memory.available < 150 MiB\r\npid.available<2 %",
        "kubelet_soft": "",
        "kubelet_max_pod_grace_period": "45",
        "kubelet_system_reserved": "memory=200Mi, cpu=100m",
        "taints_list": "scenario/awx=yes:prefernoschedule\n",
        "eviction_batch_size": "2",
        "eviction_soak": "2 s",
    }
    job = launch("configure", answers, variables={"kubelet_timeout": "2 min"})
    assert job.ok, job.failures
    running = lab.configz(node)
    assert running["evictionHard"].items() >= {"memory.available": "150Mi", "pid.available": "2%"}.items()
    assert (running["evictionMaxPodGracePeriod"], running["systemReserved"]) == (45, {"memory": "200Mi", "cpu": "100m"})
    assert TAINT in taints(lab, node)


@pytest.mark.parametrize("kinds", [["memory"], pytest.param(["api", "memory"], marks=pytest.mark.soak)], ids="+".join)
def test_verify_drills_and_publishes_its_summary(lab, launch, kinds):
    job = launch("verify", {"verify_kinds": kinds, "verify_staging": "always", "verify_image": lab.image})
    assert job.ok, job.failures
    assert job.artifacts["eviction_verify"]["drills"] == {
        "total": len(kinds),
        "passed": len(kinds),
        "failed": 0,
        "skipped": 0,
    }
    assert "Evicted" in lab.kubectl("-n", "headroom-eviction-drills", "get", "events")
    assert lab.kubectl("-n", "headroom-eviction-drills", "get", "pods,poddisruptionbudgets", "-o=name") == ""


def test_cleanup_removes_a_cancelled_drills_taint(lab, node, launch):
    lab.kubectl("taint", "node", node, "headroom.eviction/drill=cancelled:NoSchedule")
    job = launch("cleanup", {})
    assert job.ok, job.failures
    assert taints(lab, node) == [TAINT]


def test_drain_evicts_a_pod(lab, node, launch, namespace):
    lab.start(lab.pod(namespace, "resident", node))
    try:
        job = launch("drain", {"drain_max_evictions": 5, "drain_timeout": "2 min", "drain_allow": "unmanaged_pods"})
        assert job.ok, job.failures
        assert lab.get("nodes", node)["spec"]["unschedulable"] is True
        assert lab.get("pods", "resident", namespace) is None
    finally:
        lab.kubectl("uncordon", node)


def test_revert_takes_it_all_back(lab, node, launch):
    job = launch("revert", {"kubelet_allow": ""})
    assert job.ok, job.failures
    running = lab.configz(node)
    assert "pid.available" not in running["evictionHard"]
    assert "systemReserved" not in running
    assert TAINT not in taints(lab, node)
