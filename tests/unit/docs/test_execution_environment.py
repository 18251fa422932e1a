"""ansible-builder learns from the collection itself which Python packages it needs."""

import ast
import sys

import yaml
from support.public_names import ROOT

#: What ansible-core brings along.
GIVEN = {"ansible", "ansible_collections", "jinja2", "markupsafe", "yaml", "cryptography"}
#: No playbook needs these, unless it uses a SOCKS proxy. The pytest plugin is loaded by pytest.
OPTIONAL = {"socks", "pytest"}
#: What the package `kubernetes` brings along.
BROUGHT = {"urllib3", "certifi"}


def imported():
    for path in ROOT.glob("plugins/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_it_finds_every_package_that_the_plugins_import():
    declared = yaml.safe_load((ROOT / "meta/execution-environment.yml").read_text())["dependencies"]["python"]
    python = (ROOT / declared).read_text().splitlines()
    needed = {name.partition(".")[0] for name in imported()} - sys.stdlib_module_names - GIVEN - OPTIONAL - BROUGHT
    assert {line.partition(">")[0] for line in python if line} == needed
