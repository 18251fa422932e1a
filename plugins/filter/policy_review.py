"""The policy_review filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: policy_review
short_description: Judge an eviction policy with no cluster
version_added: 0.2.0
description:
  - Tells whether a kubelet of the given version and size would start on the policy, what would be in force and what
    would be allocatable. It also judges the taints and the koordlet part. The rules are those of the modules.
  - The policy is laid over the kubelet's defaults, or over O(base), and over a Koordinator that nobody has configured.
    What depends on the machine or its pods is left to a run in check mode.
  - A document that cannot be read, as with an unknown key, fails the filter.
positional: version, capacity
options:
  _input:
    description: The policy, with the parts C(kubelet), C(taints) and C(koordlet), as a mapping or as YAML or JSON text.
    type: raw
    required: true
  version:
    description: The kubelet's version, 1.29 or newer, such as V(1.34.3) or V(v1.31.4+k3s1).
    type: str
  capacity:
    description: A Node, or its C(status.capacity). Formulas take C(cpu), C(memory) and, for maxPods, C(pods) from it.
    type: dict
  upgrade_to:
    description: Another version to judge the policy for.
    type: str
  base:
    description: The KubeletConfiguration that the nodes have without the policy, or their C(/configz).
    type: raw
  allow:
    description: Guards to report as warnings and not as errors.
    type: list
    elements: str
    choices: [system_taint, out_of_service, webhook_rule]
"""

EXAMPLES = r"""
- name: Check a policy for a pool, and for its next upgrade
  ansible.builtin.assert:
    that:
      - review.valid is true
      - review.upgrade.holds is true
      - review.effective.kubeReserved.memory == '3645Mi'
    fail_msg: "{{ review.errors + review.unjudged }}"
  vars:
    policy:
      kubelet:
        hard: {memory.available: 500Mi}
        kube_reserved: gke
      taints: [pool=batch:NoSchedule]
    size: {cpu: 8, memory: 32Gi, pods: 110}
    review: "{{ policy | headroom.eviction.policy_review(version='1.34', capacity=size, upgrade_to='1.35') }}"
"""

RETURN = r"""
_value:
  description: All that P(headroom.eviction.kubelet_review#filter) returns, with these differences.
  type: dict
  contains:
    starts:
      description: Whether the kubelet would stay up. Null if nothing speaks against it, but C(unjudged) is not empty.
      type: bool
    valid:
      description: The same for the whole policy, with its taints, its koordlet part and the upgrade.
      type: bool
    errors:
      description: Why any part would be refused, each with a C(code) and a C(message).
      type: list
      elements: dict
    warnings:
      description: What is accepted but probably not meant, each with a C(code) and a C(message).
      type: list
      elements: dict
    unjudged:
      description: What could not be judged for want of a version or a capacity, each with a C(code) and a C(message).
      type: list
      elements: dict
    upgrade:
      description:
        - With O(upgrade_to) only. It has the C(version), whether the policy C(holds) there, and the C(errors) if not.
        - Its C(warnings) are those that the version brings, such as a default or a signal that changes.
      type: dict
"""

from collections.abc import Callable
from typing import Any

from ..plugin_utils._filters import filter_errors, node_capacity, optional_text
from ..plugin_utils._policy.document import read_base, read_policy
from ..plugin_utils._policy.model.review import GUARDS, review_policy
from ..plugin_utils._values import lenient


def policy_review(
    policy: object,
    version: object = None,
    capacity: object = None,
    *,
    upgrade_to: object = None,
    base: object = None,
    allow: object = None,
) -> dict[str, Any]:
    with filter_errors():
        return review_policy(
            read_policy(policy),
            optional_text(version, "version"),
            node_capacity(capacity),
            optional_text(upgrade_to, "upgrade_to"),
            lenient.codes(allow, "allow", GUARDS),
            read_base(base),
        ).as_dict()


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"policy_review": policy_review}
