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
    that the kubelet would not start on. A value that the platform's nodes have anyway needs no place.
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
    choices: [kubelet, kubeadm, kubespray, k3s, eks, karpenter, gke, gke_terraform, aks, aks_terraform, bottlerocket,
      talos, openshift]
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
      - What the pool has without the policy, so that the result keeps it. That is the platform's own documents, a
        KubeletConfiguration or a C(/configz), as a mapping or as text, or a list of those.
      - Without it, the pool is taken for a stock one. V(openshift) requires it, since a KubeletConfig displaces the
        pool's others; V({}) says that there are none.
      - For V(talos), the machine configuration decides between C(machine.kubelet) and the C(KubeletConfig) of 1.14.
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
from ..plugin_utils._policy.base import read_pool_base
from ..plugin_utils._policy.document import read_policy
from ..plugin_utils._policy.model.document import OPTION_OF, PARTS
from ..plugin_utils._policy.model.platforms.pool import Pool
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
            pool=Pool(
                name=lenient.text(pool, "pool"),
                version=optional_text(version, "version") or Pool.version,
                capacity=node_capacity(capacity),
                base=read_pool_base(base, TARGETS[platform]),
            ),
        )
        if not re.fullmatch(r"[a-z0-9](?:[a-z0-9.-]{0,61}[a-z0-9])?", options.pool.name):
            raise lenient.invalid("pool", pool, "is not the name of a MachineConfigPool, such as worker")
        return render_policy(read_policy(policy), platform, options)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"policy_render": policy_render}
