"""The files in awx/ have the form that their tools take. `awx import` drops what it does not know in silence."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.awx import DOCUMENT, JOBS, ROOT, WORKFLOW, account, questions

#: The fields by which awxkit 24.6.1 looks up each type.
NATURAL_KEYS = {
    "organization": {"name"},
    "execution_environment": {"name"},
    "credential_type": {"name", "kind"},
    "credential": {"name", "organization", "credential_type"},
    "schedule": {"name", "unified_job_template"},
    "workflow_job_template_node": {"identifier", "workflow_job_template"},
    **{kind: {"name", "organization"} for kind in ("project", "inventory", "job_template", "workflow_job_template")},
}
OFFLINE = {"check", "alerts"}
TEMPLATES = {**JOBS, "workflow": WORKFLOW}
RBAC_FILES = [yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("awx/rbac/**/*.yaml"))]
RBAC = [each for document in RBAC_FILES for each in document.get("items", [document])]


def references(value):
    if isinstance(value, dict) and "type" in value and "variable" not in value:
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from references(item)


def test_every_reference_is_a_whole_natural_key():
    found = list(references([DOCUMENT["job_templates"], WORKFLOW]))
    assert {key["type"] for key in found} == set(NATURAL_KEYS)
    assert [key for key in found if set(key) != {"type", *NATURAL_KEYS[key["type"]]}] == []


def test_every_playbook_has_a_template_with_a_shipped_account():
    assert {job["playbook"] for job in JOBS.values()} == {
        f"playbooks/{path.name}" for path in ROOT.glob("playbooks/*.yml")
    }
    accounts = {each["metadata"]["name"] for each in RBAC if each["kind"] == "ServiceAccount"}
    assert {account(job) for name, job in JOBS.items() if name not in OFFLINE} == accounts


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_a_survey_is_complete_and_switched_on(template):
    survey = template["related"]["survey_spec"]
    assert template["natural_key"]["name"] == template["name"]
    assert template["survey_enabled"] is True
    assert set(survey) == {"name", "description", "spec"}
    assert len(questions(template)) == len(survey["spec"]) > 0
    for question in survey["spec"]:
        assert set(question) - {"choices"} == {"variable", "question_name", "question_description", "type", "required"}
        assert question["type"] in ("text", "textarea", "integer", "multiplechoice", "multiselect")
        assert ("choices" in question) == question["type"].startswith("multi")
        assert all(isinstance(choice, str) for choice in question.get("choices", ()))


def test_nothing_is_configured_before_the_approval():
    nodes = WORKFLOW["related"]["workflow_nodes"]
    assert [node["identifier"] for node in nodes] == ["audit", "plan", "approval", "configure", "audit-after", "verify"]
    for node, following in zip(nodes, nodes[1:]):
        assert node["related"]["success_nodes"] == [following["natural_key"]]
    audit, plan, approval, configure, _audit_after, verify = nodes
    assert approval["related"]["create_approval_template"]["name"]
    assert approval["all_parents_must_converge"] is True
    assert [(node["unified_job_template"], node.get("job_type")) for node in (audit, plan, configure, verify)] == [
        (JOBS[job]["natural_key"], job_type)
        for job, job_type in (("audit", None), ("configure", "check"), ("configure", None), ("verify", None))
    ]
    # Without the prompt, AWX would pass over the node's job type and run the plan for real.
    assert JOBS["configure"]["ask_job_type_on_launch"] is True


def test_drift_passes_only_the_audit_before_the_change():
    nodes = WORKFLOW["related"]["workflow_nodes"]
    audits = [node for node in nodes if node.get("unified_job_template") == JOBS["audit"]["natural_key"]]
    assert [node.get("extra_data") for node in audits] == [{"audit_fail_on": "unreadable"}, None]
    assert "audit_fail_on" not in questions(WORKFLOW), "a workflow's answers override a node's variables"
    assert "extra_vars" not in JOBS["audit"]
    assert nodes[-1]["all_parents_must_converge"] is True
    assert nodes[-1]["extra_data"] == {"eviction_drain": "when_needed"}


def test_the_scheduled_audit_may_miss_one_run_before_it_is_stale():
    (schedule,) = JOBS["audit"]["related"]["schedules"]
    hours = int(re.fullmatch(r"DTSTART:\d{8}T\d{6}Z RRULE:FREQ=HOURLY;INTERVAL=(\d+)", schedule["rrule"])[1])
    stale = yaml.safe_load((ROOT / "roles/alerts/defaults/main.yml").read_text())["alerts_audit_max_age"]
    assert 2 * hours < int(stale.removesuffix("h")) < 3 * hours
    assert (schedule["enabled"], schedule["natural_key"]["unified_job_template"]) == (
        True,
        JOBS["audit"]["natural_key"],
    )


def jobs_that_may(verb, resource):
    """Those whose account may do it in every namespace, after `kubectl apply -f awx/rbac`."""
    applied = [each for path in ROOT.glob("awx/rbac/*.yaml") for each in yaml.safe_load(path.read_text())["items"]]
    roles = {
        each["metadata"]["name"]
        for each in applied
        if each["kind"] == "ClusterRole"
        and any(verb in rule["verbs"] and resource in rule["resources"] for rule in each["rules"])
    }
    bindings = [each for each in applied if each["kind"] == "ClusterRoleBinding" and each["roleRef"]["name"] in roles]
    holders = {subject["name"] for each in bindings for subject in each["subjects"]}
    return {name for name, job in JOBS.items() if name not in OFFLINE and account(job) in holders}


def test_only_the_jobs_that_need_a_kubelet_may_reach_it():
    assert jobs_that_may("get", "nodes/proxy") == JOBS.keys() - OFFLINE - {"explain", "drain"}
    assert account(JOBS["explain"]) == "reader"
    assert jobs_that_may("list", "nodes") == JOBS.keys() - OFFLINE


@pytest.mark.parametrize(
    "right",
    ["patch nodes", "create pods/eviction", "watch pods", "get daemonsets", "list poddisruptionbudgets"],
)
def test_verify_may_drain(right):
    assert {"drain", "verify"} <= jobs_that_may(*right.split())


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_a_limit_and_any_variable_can_be_given_at_launch(template):
    assert (template["ask_limit_on_launch"], template["ask_variables_on_launch"]) == (True, True)


def test_the_manual_gives_the_image_and_the_environment_the_name_that_the_templates_look_for():
    (name,) = {job["execution_environment"]["name"] for job in JOBS.values()}
    manual = (ROOT / "docs/awx.md").read_text()
    assert f"ansible-builder build -t {name}\n" in manual
    assert f"| Execution environment | `{name}` |" in manual


@pytest.mark.parametrize("job", JOBS)
def test_the_example_project_has_each_templates_playbook(job):
    (play,) = yaml.safe_load((ROOT / "awx/project" / JOBS[job]["playbook"]).read_text())
    assert play["ansible.builtin.import_playbook"] == f"headroom.eviction.{job}"


def test_no_rule_has_a_wildcard_or_reaches_secrets():
    words = {word for each in RBAC for rule in each.get("rules", ()) for listed in rule.values() for word in listed}
    assert "nodes" in words
    assert not words & {"*", "secrets", "pods/exec", "escalate", "bind", "impersonate"}


def test_ansible_builder_makes_a_context_that_holds_the_collection(tmp_path):
    """The tarball is a stand-in, as `create` only copies it."""
    shutil.copy(ROOT / "awx/execution-environment.yml", tmp_path)
    (tmp_path / "headroom-eviction.tar.gz").touch()
    subprocess.run([Path(sys.executable).with_name("ansible-builder"), "create"], cwd=tmp_path, check=True)
    build = tmp_path / "context/_build"
    (collection,) = yaml.safe_load((build / "requirements.yml").read_text())["collections"]
    assert (build / collection["name"]).exists()
    assert "kubernetes" in (build / "requirements.txt").read_text()
