"""A kubelet option is a row in model/fields.py, and an entry in the module's page and the role's two files."""

from pathlib import Path

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.modules import kubelet_eviction
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model import fields, options, schema
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.names import role_variables

ROLE = Path(__file__).resolve().parents[4] / "roles/kubelet"


def test_the_module_and_the_role_name_every_option():
    specs = yaml.safe_load((ROLE / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]["options"]
    variables = {f"kubelet_{option}" for option in fields.OPTIONS}
    assert fields.OPTIONS.keys() - yaml.safe_load(kubelet_eviction.DOCUMENTATION)["options"].keys() == set()
    assert variables - set(role_variables("kubelet")) == set()
    assert variables - specs.keys() == set()


def test_every_field_is_one_that_the_kubelet_has():
    assert [name for name in fields.FIELDS if schema.field_named(name) != name] == []


@pytest.mark.parametrize(
    ("name", "kind", "typed", "value"),
    [
        ("maxPods", fields.Kind.INTEGER, " 50", 50),
        ("imageMaximumGCAge", fields.Kind.DURATION, "90", "90s"),
        ("failSwapOn", fields.Kind.BOOLEAN, "no", False),
        ("systemCgroups", fields.Kind.STRING, " /a ", "/a"),
        ("allowedUnsafeSysctls", fields.Kind.LIST, "a, b", ["a", "b"]),
    ],
)
def test_a_new_row_needs_no_reader_of_its_own(monkeypatch, name, kind, typed, value):
    monkeypatch.setitem(fields.OPTIONS, "new", fields.Field(name, None, kind, "new"))
    assert options.settings_from_options({"new": typed}) == {name: value}
