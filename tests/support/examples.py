"""What is wrong with an example of the manual, by the argument specs and the variables that the collection reads."""

import difflib
import json
import re
from functools import cache

import yaml
from ansible.cli.playbook import PlaybookCLI
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.splitter import parse_kv
from ansible.playbook.play import Play
from ansible.playbook.role.include import RoleInclude
from ansible.playbook.task import Task
from ansible_collections.headroom.eviction.plugins.filter.policy_review import policy_review
from ansible_collections.headroom.eviction.plugins.plugin_utils._action import validated
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.options import OPTIONS
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.names import RUN_VARIABLES
from ansible_collections.headroom.eviction.plugins.plugin_utils._roles.preflight import roles_of
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError
from support import public_names
from support.public_names import PREFIX, ROOT

ALL_ROLES = sorted(path.parts[-3] for path in ROOT.glob("roles/*/meta/argument_specs.yml"))
BLOCKS = ("block", "rescue", "always")
TASK_KEYWORDS = {*Task.fattributes, *BLOCKS, "listen"}
#: What a playbook publishes for AWX is shown as a variable too.
ARTIFACTS = {f"eviction_{name}" for name in public_names.playbooks()}


def is_late(value):
    """A template's value is known only when the play runs."""
    return "{{" in json.dumps(value, default=str)


@cache
def variables_of(*roles):
    specs = (entry.get("options", {}) for role in roles for entry in public_names.entry_points(role).values())
    shared = {name: {"type": "raw"} for name in RUN_VARIABLES}
    return shared | {name: option for options in specs for name, option in options.items()}


def variable_faults(variables, roles=ALL_ROLES, are_all_ours=False):
    """A name counts as meant for us if it starts like ours, or nearly is one of ours."""
    known, prefixes = variables_of(*roles), tuple(f"{name}_" for name in ("eviction", *ALL_ROLES))
    for name, value in variables.items():
        if name not in known:
            is_ours = are_all_ours or name.startswith(prefixes) or difflib.get_close_matches(name, known, cutoff=0.9)
            if is_ours and name not in ARTIFACTS and not name.startswith("ansible_"):
                yield f"{name} is no variable here"
        elif not is_late(value):
            yield from ArgumentSpecValidator({name: known[name]}).validate({name: value}).error_messages
            if name == "eviction_policy":
                yield from (each["message"] for each in policy_review(value)["errors"])


def argument_faults(module, arguments):
    action = public_names.action(module)
    spec = {**OPTIONS, **action.argument_spec}
    late = {name: {"type": "raw"} for name, value in arguments.items() if name in spec and is_late(value)}
    try:
        validated(arguments, spec | late, **action.constraints)
    except EvictionError as error:
        yield error.message


def role_faults(name, variables):
    if name.startswith(PREFIX):
        role = name.removeprefix(PREFIX)
        yield from variable_faults(variables, [role]) if role in ALL_ROLES else [f"there is no role {name}"]


def task_faults(task):
    yield from variable_faults(task.get("vars", {}))
    called = sorted(set(task) - TASK_KEYWORDS)
    if len(called) != (0 if "block" in task else 1):
        yield f"a task calls one module, and not {called}"
    for name in called:
        if name.removeprefix(PREFIX) in public_names.pages("module") and name.startswith(PREFIX):
            yield from argument_faults(name.removeprefix(PREFIX), task[name] or {})
        elif name in ("ansible.builtin.import_role", "ansible.builtin.include_role"):
            yield from role_faults(task[name]["name"], task.get("vars", {}))
        elif not name.startswith("ansible.builtin."):
            yield f"there is no module {name}"
    for inner in (each for key in BLOCKS for each in task.get(key, ())):
        yield from task_faults(inner)


def playbook_faults(name, variables, are_all_ours=False):
    playbook = name.removeprefix(PREFIX)
    if not name.startswith(PREFIX):
        yield from variable_faults(variables)
    elif playbook in public_names.playbooks():
        yield from variable_faults(variables, roles_of(playbook), are_all_ours)
    else:
        yield f"there is no playbook {name}"


def play_faults(play):
    if imported := play.get("ansible.builtin.import_playbook"):
        yield from playbook_faults(imported, play.get("vars", {}))
        return
    yield from (f"{key} is no keyword of a play" for key in play.keys() - Play.fattributes.keys())
    yield from variable_faults(play.get("vars", {}))
    for name in play.get("module_defaults", {}).get(f"group/{PREFIX}all", {}).keys() - OPTIONS.keys():
        yield f"not every module takes {name}"
    for entry in play.get("roles", ()):
        role = {"role": entry} if isinstance(entry, str) else entry
        parameters = {name: value for name, value in role.items() if name not in RoleInclude.fattributes}
        yield from role_faults(role["role"], parameters | role.get("vars", {}))
    for task in (each for key in ("pre_tasks", "tasks", "post_tasks", "handlers") for each in play.get(key, ())):
        yield from task_faults(task)


def filter_faults(text):
    filters = public_names.pages("filter")
    for name, arguments in re.findall(rf"\|\s*{re.escape(PREFIX)}(\w+)(?:\(((?:[^()]|\([^()]*\))*)\))?", text):
        if name not in filters:
            yield f"there is no filter {name}"
            continue
        named = re.findall(r"(\w+)=", re.sub(r"'[^']*'|\"[^\"]*\"|\([^()]*\)", "", arguments))
        yield from (f"{name} takes no {each}" for each in named if each not in filters[name]["doc"]["options"])


def yaml_faults(text):
    """It may hold plays, tasks, variables or an inventory source. Another program's document only has to parse."""
    yield from filter_faults(text)
    for document in yaml.safe_load_all(text):
        if isinstance(document, list):
            for item in document:
                is_play = item.keys() & {"hosts", "ansible.builtin.import_playbook"}
                if is_play or any("." in key or key == "block" for key in item):
                    yield from play_faults(item) if is_play else task_faults(item)
        elif "plugin" in document:
            page = public_names.pages("inventory").get(document["plugin"].removeprefix(PREFIX))
            known = page["doc"]["options"] if page else ()
            yield from (f"the inventory plugin takes no {name}" for name in document if name not in known)
        else:
            yield from variable_faults(document)


def command_faults(words):
    """Ansible's own parser reads the words after `ansible-playbook`."""
    program = PlaybookCLI(["ansible-playbook"])
    program.init_parser()
    try:
        given = program.parser.parse_args(words)
    except SystemExit:
        yield f"ansible-playbook refuses {words}"
        return
    variables = {}
    for text in given.extra_vars:
        variables |= {} if text[0] == "@" else yaml.safe_load(text) if text[0] == "{" else parse_kv(text)
    faults = [set(playbook_faults(name, variables, are_all_ours=True)) for name in given.args]
    # With several playbooks, a variable needs only one that reads it.
    yield from sorted(set.intersection(*faults) | {each for own in faults for each in own if "no playbook" in each})
