"""The names that a playbook can depend on, read from the documentation and the source as they are now."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

ROOT = Path(__file__).resolve().parents[2]
PREFIX = "headroom.eviction."
PLUGINS = f"ansible_collections.{PREFIX}plugins"


@cache
def pages(kind):
    """What ansible-doc shows of each public plugin of a kind, such as `module` or `filter`."""
    folder = "modules" if kind == "module" else kind
    names = sorted(PREFIX + path.stem for path in ROOT.glob(f"plugins/{folder}/[!_]*.py"))
    command = [Path(sys.executable).with_name("ansible-doc"), "--json", "--type", kind, *names]
    env = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".venv/collections")}
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    return {name.removeprefix(PREFIX): page for name, page in json.loads(done.stdout).items()}


def described(options, nested, prefix=""):
    """Type, default and the like of each option or return value, by its dotted name."""
    found = {}
    for name, option in (options or {}).items():
        stated = {key: option.get(key) for key in ("default", "elements", "choices", "aliases", "required")}
        found[prefix + name] = {
            "type": option.get("type", "str"),
            **{key: value for key, value in stated.items() if value is not None},
        }
        found.update(described(option.get(nested), nested, f"{prefix}{name}."))
    return found


def defaults_of(role):
    """With those that are commented out to stay undefined."""
    return yaml.safe_load((ROOT / "roles" / role / "defaults/main.yml").read_text().replace(f"# {role}_", f"{role}_"))


def options():
    """Those of the plugins, and the variables of the roles."""
    found = {}
    for kind in ("module", "filter", "inventory", "connection"):
        for name, page in pages(kind).items():
            found[f"{kind} {name}"] = {"type": kind}
            found.update(described(page["doc"].get("options"), "suboptions", f"{kind} {name}: "))
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        role = path.parts[-3]
        defaults = defaults_of(role)
        for entry, spec in yaml.safe_load(path.read_text())["argument_specs"].items():
            found[f"role {role}/{entry}"] = {"type": "role"}
            variables = {
                name: {"default": defaults.get(name), **each} for name, each in spec.get("options", {}).items()
            }
            found.update(described(variables, "options", f"role {role}/{entry}: "))
    return found


def action(module):
    return import_module(f"{PLUGINS}.action.{module}").ActionModule


@cache
def entry_points(role):
    return yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"]


def takes(name, value):
    """Whether an option, by its name in `options()`, gets a value past its check of type and choices."""
    kind, owner, path = re.fullmatch(r"(\w+) (\S+): (.*)", name).groups()
    if kind == "role":
        role, entry = owner.split("/")
        option = entry_points(role)[entry]
    elif kind == "module":
        option = {"options": action(owner).argument_spec}
    else:
        return kind == "filter"  # Ansible does not check a filter's arguments.
    for key in path.split("."):
        option = option["options"][key]
    spec, given = {"it": {**option, "required": False}}, {"it": value}
    if kind == "module" and "." not in path:
        given = import_module(f"{PLUGINS}.plugin_utils._option_types").read_arguments(given, {"it": option})
    return not ArgumentSpecValidator(spec).validate(given).error_messages


def return_values():
    found = {}
    for kind in ("module", "filter"):
        for name, page in pages(kind).items():
            found.update(described(page["return"], "contains", f"{kind} {name}: "))
    return found


def playbooks():
    return sorted(path.stem for path in ROOT.glob("playbooks/*.yml"))


def make_targets(makefile):
    """Those that have a rule. A name that stands only in `.PHONY` or among prerequisites makes nothing."""
    return sorted({name for names in re.findall(r"(?m)^([a-z][\w -]*):(?!=)", makefile) for name in names.split()})
