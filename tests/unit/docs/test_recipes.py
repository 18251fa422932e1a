"""Every recipe of the manual starts a kubelet and draws no warning."""

import re
from pathlib import Path

import jinja2.nativetypes
import pytest
import yaml
from ansible_collections.headroom.eviction.plugins.filter.reservation import reservation
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.options import settings_from_options
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.review import Inputs, review

ROOT = Path(__file__).parents[3]
RECIPES = dict(re.findall(r"^## (.*?)\n.*?```yaml\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.M | re.S))


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(title):
    variables = yaml.safe_load(RECIPES[title])
    templates = jinja2.nativetypes.NativeEnvironment()
    templates.filters["headroom.eviction.reservation"] = reservation
    options = {
        name.removeprefix("kubelet_"): templates.from_string(value).render() if "{{" in str(value) else value
        for name, value in variables.items()
    }
    config = {"memoryManagerPolicy": "Static"} if "Static" in title else {}

    verdict = review(Inputs("1.34", config, [("recipe", settings_from_options(options))]), {"cpu": 8, "memory": "32Gi"})

    assert variables.keys() <= yaml.safe_load((ROOT / "roles/kubelet/defaults/main.yml").read_text()).keys()
    assert (verdict.errors, verdict.warnings) == ([], [])
