"""Role defaults, argument specs and AWX surveys say the same."""

from importlib import import_module

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.headroom.eviction.plugins.plugin_utils._drills.kinds.registry import KINDS
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.names import RUN_VARIABLES, role_variables
from ansible_collections.headroom.eviction.plugins.plugin_utils._roles.preflight import roles_of
from support.awx import JOBS, ROOT, WORKFLOW, questions
from support.public_names import defaults_of, takes

ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
SAMPLES = {"text": ["some text", ""], "textarea": ["two\nlines", ""], "integer": [3]}


def entry_points(role):
    return yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())["argument_specs"]


def options(role, own=True):
    """The role's own, or those that it shares with others."""
    listed = (each for entry in entry_points(role).values() for each in entry["options"].items())
    return {name: option for name, option in listed if name.startswith(f"{role}_") == own}


def role_options(playbook):
    return {name: option for role in roles_of(playbook) for name, option in options(role).items()}


@pytest.mark.parametrize("role", ROLES)
def test_defaults_and_argument_spec_agree(role):
    defaults = defaults_of(role)
    specified = options(role)
    assert set(defaults) == {name for name, option in specified.items() if not option.get("required")}
    for name, value in defaults.items():
        assert name.startswith(f"{role}_")
        assert specified[name]["description"]
        # A default that is worked out may be told in words instead.
        if "default" in specified[name] or not ("{{" in str(value) or value in ("", [])):
            assert specified[name].get("default") == value, name


@pytest.mark.parametrize("role", sorted({*ROLES} - {"lab"}))
def test_a_variable_that_is_empty_by_default_may_be_null(role):
    empty = [name for name, value in defaults_of(role).items() if value in ("", [])]
    assert [name for name in empty if "default" in options(role)[name]] == []
    assert [name for name in empty if not takes(f"role {role}/main: {name}", None)] == []


@pytest.mark.parametrize(
    ("name", "typed"), [("koordlet_mode", "API"), ("verify_expect", "Survives"), ("explain_fail_on", "Never")]
)
def test_a_role_takes_a_choice_as_people_type_it(name, typed):
    assert takes(f"role {name.partition('_')[0]}/main: {name}", typed)


@pytest.mark.parametrize("role", ROLES)
def test_the_actions_know_every_variable_and_every_entry_point_exists(role):
    folder = ROOT / "roles" / role
    assert set(role_variables(role)) == set(defaults_of(role))
    assert options(role, own=False).keys() <= {*RUN_VARIABLES, *(name for each in ROLES for name in options(each))}
    assert [name for name in entry_points(role) if not (folder / f"tasks/{name}.yml").exists()] == []


@pytest.mark.parametrize(
    ("role", "module"), [("kubelet", "kubelet_eviction"), ("taints", "node_taint"), ("drain", "pod_evict")]
)
def test_a_roles_variables_are_its_modules_options(role, module):
    action = import_module(f"ansible_collections.headroom.eviction.plugins.action.{module}").ActionModule
    passed = {name.removeprefix(f"{role}_") for name in role_variables(role)} - {"node_name", "list"}
    assert passed <= set(action.argument_spec)


@pytest.mark.parametrize(("job", "variable"), [(job, name) for job in JOBS for name in questions(JOBS[job])])
def test_the_playbook_takes_every_answer_to_its_survey(job, variable):
    question = questions(JOBS[job])[variable]
    assert "default" not in question, "it would override the inventory"
    if variable.startswith("eviction_"):
        assert variable in RUN_VARIABLES
        return
    option = role_options(job)[variable]
    if "choices" in option:
        assert question["choices"] == [choice for choice in option["choices"] if choice]
    answers = SAMPLES.get(question["type"]) or question["choices"]
    for answer in [answers] if question["type"] == "multiselect" else answers:
        assert ArgumentSpecValidator({variable: option}).validate({variable: answer}).error_messages == []


def test_the_survey_offers_every_drill_that_needs_no_other_program():
    offered = questions(JOBS["verify"])["verify_kinds"]["choices"]
    assert set(offered) == set(KINDS) - {"koordlet", "descheduler", "karmada"}


def test_the_workflow_asks_only_what_its_jobs_ask():
    asked = [question for job in ("audit", "configure", "verify") for question in questions(JOBS[job]).values()]
    assert [name for name, question in questions(WORKFLOW).items() if question not in asked] == []


def test_the_workflow_asks_for_the_guards_of_its_jobs():
    assert {"kubelet_allow", "taints_allow", "taints_max_evictions", "verify_allow"} <= set(questions(WORKFLOW))
