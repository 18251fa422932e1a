"""The rules that keep one feature in one folder. CONTRIBUTING.md explains them."""

import ast
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PLUGINS = Path(__file__).resolve().parents[2] / "plugins"
SOURCES = {".".join(path.relative_to(PLUGINS.parent).with_suffix("").parts): path for path in PLUGINS.rglob("*.py")}
NODE, VALUES = "plugins.module_utils._node.", "plugins.plugin_utils._values."
#: What a pure module may take from a node: the exception, and the plain records that a node sends.
NODE_RECORDS = (f"{NODE}errors", f"{NODE}kubelet_facts", f"{NODE}log_records")
EFFECTS = {"concurrent", "glob", "http", "os", "pathlib", "shutil", "socket", "ssl", "subprocess", "threading", "time"}


def imports(name):
    """The modules that a source file imports: ours by their dotted path, others by their top-level name."""
    found = set()
    for node in ast.walk(ast.parse(SOURCES[name].read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found.add(node.module.partition(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
            found |= {base if base in SOURCES else f"{base}.{alias.name}" for alias in node.names}
    return found


IMPORTS = {name: imports(name) for name in SOURCES}


def is_pure(name):
    return name.startswith(VALUES) or "model" in name.split(".") or name in NODE_RECORDS


def feature(name):
    return ".".join(name.split(".")[1:3])


def broken(applies, permitted):
    """Each import that a rule forbids. The rule has to apply to something."""
    held = list(filter(applies, SOURCES))
    assert held
    return sorted(f"{name} imports {other}" for name in held for other in IMPORTS[name] if not permitted(other))


def test_models_import_only_models_and_values_and_have_no_effects():
    assert broken(is_pure, lambda other: is_pure(other) or other in sys.stdlib_module_names - EFFECTS) == []


def test_values_import_no_feature():
    def permitted(other):
        return other not in SOURCES or other.startswith(VALUES) or other in NODE_RECORDS

    assert broken(lambda name: name.startswith(VALUES), permitted) == []


def test_what_reaches_a_node_imports_only_itself_and_the_standard_library():
    def permitted(other):
        return other.startswith(NODE) or other in sys.stdlib_module_names

    assert broken(lambda name: name.startswith("plugins.module_utils."), permitted) == []


def test_module_utils_holds_only_what_reaches_a_node():
    reached, waiting = set(), ["plugins.modules._node_step"]
    while waiting:
        new = IMPORTS[waiting.pop()] & SOURCES.keys() - reached
        reached |= new
        waiting += new
    assert reached == {name for name in SOURCES if name.startswith("plugins.module_utils.")}


def test_features_do_not_depend_on_each_other_in_a_circle():
    order = TopologicalSorter()
    for name in SOURCES:
        order.add(feature(name), *{feature(other) for other in IMPORTS[name] & SOURCES.keys()} - {feature(name)})
    assert "plugin_utils._kubelet" in list(order.static_order())  # raises CycleError, which names the circle


@pytest.mark.parametrize("path", sorted(PLUGINS.glob("modules/[!_]*.py")), ids=lambda path: path.stem)
def test_a_public_module_is_documentation_with_an_action_of_its_name(path):
    statements = [ast.unparse(node).partition(" = ")[0] for node in ast.parse(path.read_text()).body]
    assert statements == ["from __future__ import annotations", "DOCUMENTATION", "EXAMPLES", "RETURN"]
    assert (PLUGINS / "action" / path.name).exists()
