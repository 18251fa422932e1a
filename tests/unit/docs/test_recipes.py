"""Every recipe of the manual starts a kubelet and draws no warning."""

import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.filter.policy_review import policy_review
from ansible_collections.headroom.eviction.plugins.plugin_utils._policy.names import role_variables

ROOT = Path(__file__).parents[3]
RECIPES = dict(re.findall(r"^## (.*?)\n.*?```yaml\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.M | re.S))


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(title):
    variables = yaml.safe_load(RECIPES[title])
    base = {"memoryManagerPolicy": "Static"} if "Static" in title else {}

    verdict = policy_review(variables.pop("eviction_policy"), "1.34", {"cpu": 8, "memory": "32Gi"}, base=base)

    assert variables.keys() <= set(role_variables("kubelet"))
    assert (verdict["valid"], verdict["warnings"]) == (True, [])
