"""Every recipe of the manual starts a kubelet and draws no warning."""

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.filter.policy_review import policy_review
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.names import role_variables
from support import manual

PAGE = manual.ROOT / "docs/recipes.md"
RECIPES = {block.heading: block.text for block in manual.blocks(PAGE)}


def test_every_section_has_a_recipe():
    assert len(RECIPES) == PAGE.read_text().count("\n## ") > 0


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(title):
    variables = yaml.safe_load(RECIPES[title])
    base = {"memoryManagerPolicy": "Static"} if "Static" in title else {}

    verdict = policy_review(variables.pop("eviction_policy"), "1.34", {"cpu": 8, "memory": "32Gi"}, base=base)

    assert variables.keys() <= set(role_variables("kubelet"))
    assert (verdict["valid"], verdict["warnings"]) == (True, [])
