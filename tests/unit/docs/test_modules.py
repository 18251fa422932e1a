"""What ansible-doc shows of each module is what the module takes."""

import json
from importlib import import_module
from pathlib import Path

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.playbook.task import Task
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.options import OPTIONS
from support import public_names

ROOT = Path(__file__).resolve().parents[3]
PREFIX = "headroom.eviction."
MODULES = sorted(path.stem for path in ROOT.glob("plugins/modules/[!_]*.py"))
RUNTIME = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())
KEYWORDS = {*Task.fattributes, "block", "rescue", "always"}


@pytest.fixture(scope="module")
def pages():
    return public_names.pages("module")


def action(name):
    return import_module(f"ansible_collections.headroom.eviction.plugins.action.{name}").ActionModule


def specification(name):
    return {**OPTIONS, **action(name).argument_spec}


def facts(options, nested, prefix=""):
    """What the documentation and the argument spec both state, by each option's dotted name."""
    found = {}
    for name, option in (options or {}).items():
        found[prefix + name] = {
            "type": option.get("type", "str"),
            "required": option.get("required", False),
            **{key: option.get(key) for key in ("default", "elements")},
            **{key: set(option.get(key, ())) for key in ("choices", "aliases")},
        }
        found.update(facts(option.get(nested), nested, f"{prefix}{name}."))
    return found


def tasks(items):
    for item in items:
        inner = [task for key in ("tasks", "block", "rescue", "always") for task in item.get(key, ())]
        yield from tasks(inner) if inner else [item]


def argument_errors(name, arguments):
    """A templated value is known only when the play runs, so only its option's name is checked."""
    late = {option for option, value in arguments.items() if "{{" in json.dumps(value)}
    spec = {option: {"type": "raw"} if option in late else rule for option, rule in specification(name).items()}
    return ArgumentSpecValidator(spec, **action(name).constraints).validate(arguments).error_messages


@pytest.mark.parametrize("name", MODULES)
def test_documented_options_are_the_argument_spec(pages, name):
    assert facts(pages[name]["doc"]["options"], "suboptions") == facts(specification(name), "options")


@pytest.mark.parametrize("name", MODULES)
def test_the_page_is_complete(pages, name):
    attributes = pages[name]["doc"]["attributes"]
    assert all(attributes[each]["support"] for each in ("check_mode", "diff_mode"))
    assert attributes["action_group"]["membership"] == [f"{PREFIX}all"]
    assert pages[name]["return"]


@pytest.mark.parametrize("name", MODULES)
def test_every_example_passes_argument_validation(pages, name):
    shown = set()
    for task in tasks(yaml.safe_load(pages[name]["examples"])):
        (called,) = set(task) - KEYWORDS
        assert called.startswith((PREFIX, "ansible.builtin.")), task
        if called.startswith(PREFIX):
            shown.add(called)
            assert argument_errors(called.removeprefix(PREFIX), task[called] or {}) == [], task
    assert PREFIX + name in shown


def test_every_module_is_in_the_action_group():
    assert sorted(RUNTIME["action_groups"]["all"]) == MODULES
