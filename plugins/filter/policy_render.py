"""The policy_render filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: policy_render
short_description: Write an eviction policy in the form of a platform
version_added: 0.2.0
description:
  - Returns the policy as a mapping for nodes that are configured by their platform and not over SSH.
  - Where a mapping replaces the platform's own, the result repeats the keys that would be lost, such as the kubelet's
    default hard thresholds.
  - Whatever the target cannot hold fails the filter, which names each such setting and the reason. So does a policy
    that the kubelet would not start on.
  - Needs no cluster. C(docs/platforms.md) tells for each target where the result goes and what it cannot hold.
positional: target
options:
  _input:
    description: The policy, with the parts C(kubelet), C(taints) and C(koordlet), as a mapping or as YAML or JSON text.
    type: raw
    required: true
  target:
    description: The platform. V(k3s) also suits RKE2, and V(kubeadm) suits Cluster API.
    type: str
    required: true
    choices: [kubelet, kubeadm, kubespray, k3s, eks, karpenter, gke, aks, bottlerocket, talos, openshift]
  parts:
    description: The parts to render. The default is all of them, though no target can hold V(koordlet).
    type: list
    elements: str
    choices: [kubelet, taints, koordlet]
  without:
    description: Settings of the C(kubelet) part to leave out, such as V(hard).
    type: list
    elements: str
  capacity:
    description:
      - A Node, or its C(status.capacity). With it, a policy that does not fit such a node is refused.
      - A formula needs its C(cpu) and C(memory). V(eks) and V(aks) also need C(pods).
    type: dict
  version:
    description: The kubelet's version, whose defaults and rules apply. The default is 1.37.
    type: str
  base:
    description:
      - The KubeletConfiguration that the nodes have without the policy, or their C(/configz).
      - Give it if that is not the platform's stock one, so that its values are the ones that the result repeats.
    type: raw
  pool:
    description: The MachineConfigPool, for V(openshift).
    type: str
    default: worker
"""

EXAMPLES = r"""
- name: Render one policy for two platforms
  ansible.builtin.assert:
    that:
      - "talos.machine.kubelet.extraConfig.evictionHard['nodefs.available'] == '10%'"
      - "gke.kubeletConfig.evictionSoft == {'memoryAvailable': '1Gi'}"
  vars:
    policy:
      kubelet:
        hard: {memory.available: 500Mi}
        soft: {memory.available: 1Gi}
        soft_grace_period: 90s
      koordlet: {mode: api}
    talos: "{{ policy | headroom.eviction.policy_render('talos', parts=['kubelet']) }}"
    gke: "{{ policy | headroom.eviction.policy_render('gke', parts=['kubelet'], without=['hard']) }}"
"""

RETURN = r"""
_value:
  description: The platform's document, or the part of it that the policy fills.
  type: dict
"""

import re
from collections.abc import Callable
from typing import Any

from ..plugin_utils._filters import filter_errors, node_capacity, optional_text
from ..plugin_utils._kubelet.model.fields import OPTIONS
from ..plugin_utils._policy.document import read_base, read_policy
from ..plugin_utils._policy.model.document import OPTION_OF, PARTS
from ..plugin_utils._policy.model.render import TARGETS, RenderOptions, render_policy
from ..plugin_utils._values import lenient


def policy_render(
    policy: object,
    target: object = "",
    *,
    parts: object = None,
    without: object = None,
    capacity: object = None,
    version: object = None,
    base: object = None,
    pool: object = "worker",
) -> dict[str, Any]:
    with filter_errors():
        platform = lenient.known_name(lenient.text(target, "target"), "target", TARGETS, {"rke2": "k3s"})
        left_out = [name.removeprefix("kubelet.") for name in lenient.string_list(without, "without")]
        options = RenderOptions(
            parts=PARTS if lenient.is_blank(parts) else lenient.codes(parts, "parts", PARTS),
            without=[lenient.known_name(name, "without", OPTIONS, OPTION_OF) for name in left_out],
            version=optional_text(version, "version"),
            capacity=node_capacity(capacity),
            base=read_base(base),
            pool=lenient.text(pool, "pool"),
        )
        if not re.fullmatch(r"[a-z0-9](?:[a-z0-9.-]{0,61}[a-z0-9])?", options.pool):
            raise lenient.invalid("pool", pool, "is not the name of a MachineConfigPool, such as worker")
        return render_policy(read_policy(policy), platform, options)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"policy_render": policy_render}
