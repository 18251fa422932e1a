"""Write a policy in the form of a platform, or say all that the platform cannot hold."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._kubelet.model.fields import FIELDS
from ..._kubelet.model.values import entries, label, unmet
from ..._values.errors import EvictionError
from .document import OPTION_OF, PARTS, Policy
from .platforms.aks import Aks
from .platforms.base import Platform, Rendering
from .platforms.bottlerocket import Bottlerocket
from .platforms.eks import Eks
from .platforms.gke import Gke
from .platforms.k3s import K3s
from .platforms.karpenter import Karpenter
from .platforms.kubelet import Kubeadm, Kubelet
from .platforms.kubespray import Kubespray
from .platforms.openshift import OpenShift
from .platforms.talos import Talos
from .review import BY_POD_LIMIT, review_policy

_ALL = (Kubelet, Kubeadm, Kubespray, K3s, Eks, Karpenter, Gke, Aks, Bottlerocket, Talos, OpenShift)
TARGETS: dict[str, Platform] = {platform.name: platform() for platform in _ALL}


@dataclass(frozen=True)
class RenderOptions:
    parts: Collection[str] = PARTS
    #: Options of the kubelet part to leave out.
    without: Collection[str] = ()
    version: str | None = None
    capacity: Mapping[str, Any] = field(default_factory=dict)
    #: The KubeletConfiguration that the nodes have without the policy, where it is not the platform's stock one.
    base: Mapping[str, Any] = field(default_factory=dict)
    pool: str = "worker"


def render_policy(policy: Policy, target: str, options: RenderOptions) -> dict[str, Any]:
    """Nothing that was chosen is left out, and nothing is returned that a kubelet would exit on."""
    platform, chosen = TARGETS[target], _chosen(policy, options)
    if not chosen.parts:
        raise EvictionError("nothing_to_render", f"The policy asks for nothing in the parts to render for {target}.")
    _refuse(target, chosen, list(_unheld(platform, chosen, options.capacity)))
    if set(chosen.formulas.values()) & set(BY_POD_LIMIT) and options.capacity and "pods" not in options.capacity:
        raise EvictionError(
            "capacity_required", "The formulas eks and aks need the nodes' maxPods. Give it as pods in the capacity."
        )
    settings = chosen.kubelet_settings(options.capacity)
    base = {**platform.stock, **options.base}
    judged = review_policy(chosen, options.version, options.capacity, base=base)
    judged.kubelet.require_start()
    if judged.errors:
        raise EvictionError(judged.errors[0].code, " ".join(error.message for error in judged.errors))
    in_force = judged.kubelet.settings
    overruled = "the nodes' own configuration overrules it"
    _refuse(target, chosen, [(name, key, overruled) for name, key, _value in unmet(settings, in_force)])
    whole = {name: dict(sorted(in_force[name].items())) if FIELDS[name].is_map else settings[name] for name in settings}
    rendering = Rendering(settings, whole, chosen.taints, options.base, options.pool)
    _refuse(target, chosen, [*_unheld(platform, Policy(whole), options.capacity), *platform.conflicts(rendering)])
    return platform.write(rendering)


def _chosen(policy: Policy, options: RenderOptions) -> Policy:
    def kept(values: Mapping[str, Any]) -> dict[str, Any]:
        wanted = "kubelet" in options.parts
        return {name: value for name, value in values.items() if wanted and OPTION_OF[name] not in options.without}

    return Policy(
        kubelet=kept(policy.kubelet),
        formulas=kept(policy.formulas),
        taints=policy.taints if "taints" in options.parts else (),
        koordlet=policy.koordlet if "koordlet" in options.parts else {},
    )


def _unheld(platform: Platform, policy: Policy, capacity: Mapping[str, Any]) -> Iterator[tuple[str, str | None, str]]:
    """Each field, or key of one, that the platform has no place for, with the reason."""
    held = {}
    for name in (*policy.kubelet, *policy.formulas):
        if platform.fields is not None and name not in platform.fields:
            yield name, None, f"{platform.place} has no such setting"
        elif name in policy.kubelet:
            held[name] = policy.kubelet[name]
    for name, key, value in entries(held):
        if problem := platform.problem(name, key, value, capacity):
            yield name, key, problem


def _refuse(target: str, policy: Policy, unheld: Sequence[tuple[str, str | None, str]]) -> None:
    reasons = [f"kubelet.{label(OPTION_OF[name], key)}: {reason}." for name, key, reason in unheld]
    remedies = [f"without={list(dict.fromkeys(OPTION_OF[name] for name, _key, _reason in unheld))}"] if unheld else []
    if policy.koordlet:
        reasons.append("koordlet: its settings are objects in the cluster, which role koordlet changes.")
        remedies.append(f"parts={[part for part in PARTS if part != 'koordlet']}")
    if reasons:
        raise EvictionError(
            "unsupported_setting",
            f"The target {target} cannot hold all of the policy. {' '.join(reasons)} "
            f"Change the policy, or render the rest with {', '.join(remedies)}.",
        )
