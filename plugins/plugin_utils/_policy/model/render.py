"""Write a policy in the form of a platform, or say all that the platform cannot hold."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..._k8s.model.taints import Taint, parse_taints
from ..._kubelet.model import review as kubelet
from ..._kubelet.model.fields import FIELDS, Kind, same_value
from ..._kubelet.model.values import entries, label, lookup, unmet
from ..._values.errors import EvictionError
from .document import OPTION_OF, PARTS, Policy, has_size
from .platforms.aks import Aks, AksTerraform
from .platforms.base import Platform, Rendering
from .platforms.bottlerocket import Bottlerocket
from .platforms.eks import Eks
from .platforms.gke import Gke, GkeTerraform
from .platforms.k3s import K3s
from .platforms.karpenter import Karpenter
from .platforms.kubelet import Kubeadm, Kubelet
from .platforms.kubespray import Kubespray
from .platforms.openshift import OpenShift
from .platforms.pool import TAINTS, Pool, mapping_at
from .platforms.talos import Talos
from .review import BY_POD_LIMIT, review_policy

_ALL = (
    Kubelet,
    Kubeadm,
    Kubespray,
    K3s,
    Eks,
    Karpenter,
    Gke,
    GkeTerraform,
    Aks,
    AksTerraform,
    Bottlerocket,
    Talos,
    OpenShift,
)
TARGETS: dict[str, Platform] = {platform.name: platform() for platform in _ALL}


@dataclass(frozen=True)
class RenderOptions:
    parts: Collection[str] = PARTS
    #: Options of the kubelet part to leave out.
    without: Collection[str] = ()
    pool: Pool = field(default_factory=Pool)


def render_policy(policy: Policy, target: str, options: RenderOptions) -> dict[str, Any]:
    """Nothing that was chosen is left out, nothing that the pool has is lost, and a kubelet would start on it."""
    platform, chosen, pool = TARGETS[target], _chosen(policy, options), options.pool
    if not chosen.parts:
        raise EvictionError("nothing_to_render", f"The policy asks for nothing in the parts to render for {target}.")
    base = {**_sized(platform, pool.capacity), **platform.before(pool)}
    own_taints = parse_taints(base.pop(TAINTS, None), f"base.{TAINTS}")
    chosen = _without_what_holds_anyway(platform, chosen, pool, base)
    _refuse(target, chosen, list(_unheld(platform, chosen, pool.capacity)))
    if pool.capacity and _lacks_pods(chosen.formulas, pool.capacity):
        raise EvictionError(
            "capacity_required", "The formulas eks and aks need the nodes' maxPods. Give it as pods in the capacity."
        )
    settings = chosen.kubelet_settings(pool.capacity)
    judged = review_policy(chosen, pool.version, pool.capacity, base=base)
    judged.kubelet.require_start()
    if judged.errors:
        raise EvictionError(judged.errors[0].code, " ".join(error.message for error in judged.errors))
    in_force = judged.kubelet.settings
    overruled = "the nodes' own configuration overrules it"
    _refuse(target, chosen, [(name, key, overruled) for name, key, _value in unmet(settings, in_force)])
    _refuse(target, chosen, list(_unheld(platform, Policy(settings), pool.capacity)))
    whole = {name: dict(sorted(in_force[name].items())) if FIELDS[name].is_map else settings[name] for name in settings}
    # A key that only the nodes have, and that the platform has no place for, is one that it sets by itself.
    for name, key, _reason in list(_unheld(platform, Policy(whole), pool.capacity)):
        if key not in mapping_at(platform.read(pool), name):
            del whole[name][key]
    rendering = Rendering(settings, whole, _all_taints(platform, pool, own_taints, chosen.taints), own_taints, pool)
    _refuse(target, chosen, list(platform.conflicts(rendering)))
    return platform.write(rendering)


def _lacks_pods(formulas: Mapping[str, str], capacity: Mapping[str, Any]) -> bool:
    return bool(set(formulas.values()) & set(BY_POD_LIMIT)) and "pods" not in capacity


def _sized(platform: Platform, capacity: Mapping[str, Any]) -> dict[str, Any]:
    """The reservations that the platform works out, if the capacity tells them."""
    is_known = has_size(capacity) and not _lacks_pods(platform.formulas, capacity)
    return Policy(formulas=platform.formulas).kubelet_settings(capacity) if is_known else {}


def _without_what_holds_anyway(platform: Platform, policy: Policy, pool: Pool, base: Mapping[str, Any]) -> Policy:
    """A value that the platform has no place for is no reason to refuse if the nodes have it already."""
    present = kubelet.review(kubelet.Inputs(pool.version, base)).settings
    settings: dict[str, Any] = {}
    for name, key, value in entries(policy.kubelet):
        single = {name: value if key is None else {key: value}}
        if any(_unheld(platform, Policy(single), pool.capacity)) and _holds(present, name, key, value):
            continue
        settings[name] = value if key is None else {**settings.get(name, {}), key: value}
    formulas = {name: formula for name, formula in policy.formulas.items() if platform.formulas.get(name) != formula}
    return replace(policy, kubelet=settings, formulas=formulas)


def _holds(present: Mapping[str, Any], name: str, key: str | None, value: Any) -> bool:
    """A threshold that is missing is off, and an amount that is missing is zero."""
    if key is None:
        return same_value(name, value, present[name])
    held = lookup(present, name, key)
    missing = ("0", "0%") if FIELDS[name].kind is not Kind.DURATIONS else ()
    return any(same_value(name, {key: value}, {key: each}) for each in (missing if held is None else (held,)))


def _all_taints(platform: Platform, pool: Pool, own: Sequence[Taint], wanted: Sequence[Taint]) -> list[Taint]:
    """A list of taints replaces the pool's, so it repeats them."""
    if not wanted:
        return []
    if platform.adds_taints and pool.base.is_running and TAINTS not in platform.read(pool):
        own = [taint for taint in own if taint not in wanted and not taint.key.startswith("karpenter.sh/")]
        if own:
            raise EvictionError(
                "base_required",
                f"The nodes register with {', '.join(map(str, own))}, and /configz does not tell which taints are the "
                f"pool's own. Add the pool's present definition to base.",
            )
    return list({(taint.key, taint.effect): taint for taint in (*own, *wanted)}.values())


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
