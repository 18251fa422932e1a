"""What the hosts' present policy says beyond the values that are sized. A policy that lacked it would take it back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._k8s.model.taints import format_taint, ownership
from ..._kubelet.model.fields import OPTIONS, same_value
from ..._kubelet.model.values import lookup
from ..._policy.model.document import Policy
from ..._values.errors import EvictionError
from ..._values.listing import some
from .evidence import Pool
from .outliers import MEASURES
from .sample import Sample
from .values import Value, unmeasured

_Key = tuple[str, "str | None"]


def kubelet_settings(pool: Pool, taken: Sequence[Value]) -> Iterator[Value]:
    """A formula counts as the amounts that it gives the smallest node."""
    by_node = {each.name: _flat(each.policy, pool.smallest.capacity) for each in pool.samples}
    settled = {(each["option"], each["key"]) for each in taken}
    for option, key in dict.fromkeys(key for stated in by_node.values() for key in stated):
        if (option, key) in settled or _is_left_out(pool, option, key):
            continue
        given = {node: stated.get((option, key)) for node, stated in by_node.items()}
        value = next(each for each in given.values() if each is not None)
        if not all(_has(each, option, key, value) for each in pool.samples):
            _require_alike(f"{option}[{key}]" if key else option, given)
        yield unmeasured(option, key, value, "As in the present policy.")


def other_parts(samples: Sequence[Sample]) -> dict[str, Any]:
    """The taints, and koordlet's settings, which hold for the whole cluster whichever host gives them."""
    parts = {each.name: each.policy.as_dict() for each in samples}
    _require_alike("taints", {node: sorted(each.get("taints", ())) for node, each in parts.items()})
    koordlet = {node: each["koordlet"] for node, each in parts.items() if "koordlet" in each}
    _require_alike("koordlet", koordlet)
    taints = parts[samples[0].name].get("taints") if any(parts.values()) else _our_taints(samples)
    found = {"taints": taints, "koordlet": next(iter(koordlet.values()), None)}
    return {name: part for name, part in found.items() if part}


def _our_taints(samples: Sequence[Sample]) -> list[str]:
    """Where no policy is at hand, as when it was given with -e, the Nodes still record what it set on all of them."""

    def ours(sample: Sample) -> set[str]:
        stored = (sample.node.get("spec") or {}).get("taints") or ()
        return {format_taint(each) for each in ownership(sample.node) if each.get("by") != "task"} & {
            *map(format_taint, stored)
        }

    return sorted(set.intersection(*map(ours, samples)))


def _flat(policy: Policy, capacity: Mapping[str, Any]) -> dict[_Key, Any]:
    return {
        (option, key): item
        for option, value in policy.kubelet_options(capacity).items()
        for key, item in (value.items() if OPTIONS[option].is_map else [(None, value)])
    }


def _is_left_out(pool: Pool, option: str, key: str | None) -> bool:
    """An outlier's soft threshold takes its grace periods with it."""
    softs = [name for name in MEASURES if name.startswith("soft[")]
    belongs_to = {"soft": [f"soft[{key}]"], "soft_grace_period": [f"soft[{key}]"], "max_pod_grace_period": softs}
    return bool(pool.outliers(*(name for name in belongs_to.get(option, ()) if name in softs)))


def _has(sample: Sample, option: str, key: str | None, value: Any) -> bool:
    field = OPTIONS[option].name
    found = lookup(sample.intended, field, key)
    return same_value(field, {key: found}, {key: value}) if key else same_value(field, found, value)


def _require_alike(what: str, by_node: Mapping[str, Any]) -> None:
    values = list(by_node.values())
    commonest = max(values, key=values.count, default=None)
    if odd := [node for node, value in by_node.items() if value != commonest]:
        raise EvictionError(
            "no_policy_fits",
            f"The present policy of {some(odd, 3)} differs from the rest of the pool in {what}, which one policy would "
            "spread or take away. Give those hosts a pool of their own with recommend_pool.",
        )
