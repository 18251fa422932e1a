"""Verdicts of real kubelets, stored one case a line, and how the model is held against them.

The first line of a file gives its format and the node's capacity. Each further line is a case (config, dropins,
flags) and its verdicts, keyed by the versions that gave them. A verdict is false for a kubelet that exited;
otherwise it has the Node's allocatable and those fields of /configz that differ from USUAL.
"""

import json
import math
from pathlib import Path

from ansible_collections.headroom.eviction.plugins.filter.kubelet_review import kubelet_review
from ansible_collections.headroom.eviction.plugins.plugin_utils._kubelet.model.fields import FIELDS, same_value
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.quantity import parse_quantity

FORMAT = 1
RECORDED = Path(__file__).parents[1] / "unit/plugin_utils/_kubelet/model/verdicts"
HEADER = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
#: Where a case's text has this, the comparison adds the header and whatever else a kubelet needs to run.
PREAMBLE = "#preamble\n"
USUAL = {
    "enforceNodeAllocatable": ["pods"],
    "evictionPressureTransitionPeriod": "5m0s",
    "imageGCHighThresholdPercent": 85,
    "imageGCLowThresholdPercent": 80,
    "cpuManagerPolicy": "none",
    "memoryManagerPolicy": "None",
    "cgroupsPerQOS": True,
    "localStorageCapacityIsolation": True,
}
# These two belong to the machine, not to the case.
COMPARED = [name for name in FIELDS if name not in ("cgroupDriver", "cgroupRoot")]


def read(path):
    """Return a file's first line and its cases."""
    head, *cases = map(json.loads, path.read_text().splitlines())
    if head["format"] != FORMAT:
        raise ValueError(f"{path} has format {head['format']}, not {FORMAT}")
    return head, cases


def write(path, head, cases):
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in [head, *cases]))


def by_version(case):
    return {version: verdict for versions, verdict in case["verdicts"].items() for version in versions.split()}


def disagreement(case, version, capacity, fields=COMPARED):
    """Describe how the model differs from the kubelet on a case, or return None."""
    verdict = by_version(case)[version]
    config, *dropins = (
        document.replace(PREAMBLE, HEADER) if isinstance(document, str) else document
        for document in (case["config"], *case.get("dropins", ()))
    )
    model = kubelet_review(config, version, capacity, dropins, case.get("flags"))
    if model["starts"] != bool(verdict):
        return f"the kubelet {'starts' if verdict else 'exits'}, but the model's errors are {model['errors']}"
    if not verdict:
        return None
    shown = {**USUAL, **verdict["configz"]}
    for name in fields:
        real, modelled = shown.get(name), model["settings"][name]
        # The kubelet rewrites the quantities of reservedMemory; all else must match to the letter.
        if not (same_value(name, real, modelled) if name == "reservedMemory" else (real or None) == (modelled or None)):
            return f"{name} is {real}, but {modelled} in the model"
    allocatable = {
        resource: math.ceil(parse_quantity(amount) * (1000 if resource == "cpu" else 1))
        for resource, amount in verdict["allocatable"].items()
    }
    if allocatable != model["allocatable"]:
        return f"allocatable is {allocatable}, but {model['allocatable']} in the model"
    return None
