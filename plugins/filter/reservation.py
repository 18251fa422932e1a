"""The reservation filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: reservation
short_description: Size a node's reservations as GKE, EKS, AKS or OpenShift does
version_added: 0.1.0
description:
  - Returns what the chosen service would hold back for its daemons on a node of this size.
  - The result fits the C(kube_reserved) and C(system_reserved) options of M(headroom.eviction.kubelet_eviction).
  - Needs no cluster.
positional: formula, max_pods
options:
  _input:
    description: A Node, or its C(status.capacity). It must give C(cpu) and C(memory).
    type: dict
    required: true
  formula:
    description: Whose sizing to follow.
    type: str
    choices: [gke, eks, aks, openshift]
    default: gke
  max_pods:
    description: The kubelet's C(maxPods), on which the memory of V(eks) and V(aks) depends.
    type: int
    default: 110
"""

EXAMPLES = r"""
- name: Size the reservation of a node with 8 cores and 32Gi
  ansible.builtin.assert:
    that:
      - "capacity | headroom.eviction.reservation('gke') == {'cpu': '90m', 'memory': '3645Mi'}"
      - "(capacity | headroom.eviction.reservation(formula='eks', max_pods=58)).memory == '893Mi'"
  vars:
    capacity: {cpu: 8, memory: 32Gi}
"""

RETURN = r"""
_value:
  description:
    - Quantities for C(cpu) and C(memory).
    - V(eks) adds C(ephemeral-storage), and so does V(gke) if the capacity has it.
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils._filters import filter_errors, node_capacity
from ..plugin_utils._kubelet.model.reservation import FORMULAS, size_reservation
from ..plugin_utils._values import lenient


def reservation(capacity: object, formula: object = "gke", max_pods: object = 110) -> dict[str, str]:
    with filter_errors():
        return size_reservation(
            node_capacity(capacity),
            lenient.choice(formula, "formula", FORMULAS),
            lenient.integer(max_pods, "max_pods", 1),
        )


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"reservation": reservation}
