"""Judge a policy with no cluster, by the rules that the modules apply when they change one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._k8s.model import taints
from ..._kubelet.model import review as kubelet
from ..._kubelet.model import signals
from ..._kubelet.model.allocatable import MARGIN_SIGNALS, RESOURCES, read_capacity
from ..._kubelet.model.drift import shown
from ..._kubelet.model.fields import RESERVATIONS
from ..._kubelet.model.values import label, lookup, unmet
from ..._kubelet.model.version import HUGE_PAGES_NOT_AVAILABLE, NEWEST, minor_of
from ..._taints.model import key_guards
from ..._values.errors import Finding
from .document import OPTION_OF, Policy, has_size
from .koordlet_review import review_koordlet

Capacity = Mapping[str, Any]

#: The errors that are guards, which ``allow`` turns into warnings.
GUARDS = ("system_taint", "out_of_service", "webhook_rule")
#: The formulas whose memory grows with maxPods.
BY_POD_LIMIT = ("eks", "aks")


@dataclass(frozen=True)
class PolicyReview:
    """A verdict is None where nothing speaks against the policy, but something could not be judged."""

    kubelet: kubelet.Review
    #: These two cover all parts of the policy.
    errors: list[Finding]
    warnings: list[Finding]
    unjudged: list[Finding]
    upgrade: Upgrade | None = None

    @property
    def starts(self) -> bool | None:
        return self._verdict(self.kubelet.errors)

    @property
    def valid(self) -> bool | None:
        return self._verdict([*self.errors, *(self.upgrade.review.errors if self.upgrade else ())])

    def _verdict(self, errors: Sequence[Finding]) -> bool | None:
        return False if errors else None if self.unjudged else True

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.kubelet.as_dict(),
            "starts": self.starts,
            "valid": self.valid,
            "errors": _dicts(self.errors),
            "warnings": _dicts(self.warnings),
            "unjudged": _dicts(self.unjudged),
            **({"upgrade": self.upgrade.as_dict()} if self.upgrade else {}),
        }


@dataclass(frozen=True)
class Upgrade:
    """The same policy on the same node under another kubelet. ``warnings`` are those that the version brings."""

    version: str
    review: PolicyReview
    warnings: list[Finding]

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "holds": self.review.valid,
            "errors": _dicts(self.review.errors),
            "warnings": _dicts(self.warnings),
        }


def review_policy(
    policy: Policy,
    version: str | None = None,
    capacity: Capacity | None = None,
    upgrade_to: str | None = None,
    allow: Collection[str] = (),
    base: Mapping[str, Any] | None = None,
) -> PolicyReview:
    """Judge the policy on top of ``base``, a node's own KubeletConfiguration, or else of the kubelet's defaults."""
    size = capacity or {}
    judged = _review_kubelet(policy, version or f"1.{NEWEST}", size, base or {})
    refusals, warnings = review_koordlet(policy.koordlet)
    refusals += _taint_guards(policy.taints)
    lifted = [each for each in refusals if each.code in GUARDS and each.code in allow]
    now = PolicyReview(
        judged,
        errors=[*judged.errors, *(each for each in refusals if each not in lifted)],
        warnings=[*judged.warnings, *_assumptions(policy, size), *lifted, *warnings],
        unjudged=list(_unjudged(policy, version, size)),
    )
    if upgrade_to is None:
        return now
    then = review_policy(policy, upgrade_to, capacity, None, allow, base)
    brought = [each for each in then.warnings if each not in now.warnings]
    if version:
        brought += _changes(judged, then.kubelet, minor_of(version), minor_of(upgrade_to), size)
    return replace(now, upgrade=Upgrade(upgrade_to, then, brought))


def _dicts(findings: Sequence[Finding]) -> list[dict[str, str]]:
    return [finding.as_dict() for finding in findings]


def _review_kubelet(policy: Policy, version: str, capacity: Capacity, base: Mapping[str, Any]) -> kubelet.Review:
    """The settings are laid down as kubelet_eviction does it, in a drop-in."""
    unsized = () if has_size(capacity) else tuple(policy.formulas)
    # An amount of zero stands in for a formula that cannot be worked out, so that it still counts as a reservation.
    stand_ins = {name: {"pid": "0"} for name in unsized}
    settings = {**policy.kubelet, **stand_ins} if unsized else policy.kubelet_settings(capacity)
    judged = kubelet.review(kubelet.Inputs(version, base, [("eviction_policy", settings)]), capacity)
    if not unsized:
        return judged
    blank: dict[str, Any] = {name: {} for name in unsized}
    return replace(judged, settings={**judged.settings, **blank}, sources={**judged.sources, **blank}, splits={})


def _taint_guards(wanted: Sequence[taints.Taint]) -> list[Finding]:
    """A policy is for nodes that run."""
    name, node = "each node", {"metadata": {}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    guards = key_guards({name: taints.plan(node, wanted)}, {name: node})
    return [Finding(guard.code, f"{guard.message}.") for guard in guards]


def _unjudged(policy: Policy, version: str | None, capacity: Capacity) -> Iterator[Finding]:
    if not policy.parts:
        yield Finding("empty_policy", "The policy asks for nothing, so there is nothing to judge.")
    if "kubelet" not in policy.parts:
        return
    if not version:
        yield Finding("version_unknown", f"No version is given, so the policy was judged only for kubelet 1.{NEWEST}.")
    for name, formula in () if has_size(capacity) else policy.formulas.items():
        message = f"The formula {formula} of {OPTION_OF[name]} was not worked out, as that takes cpu and memory."
        yield Finding("capacity_unknown", message)
    missing = [name for name in RESOURCES if name not in capacity and _holds_back(policy.kubelet, name)]
    if missing:
        yield Finding(
            "capacity_unknown",
            f"The capacity gives no {' or '.join(missing)}, so nothing shows that the thresholds and reservations fit.",
        )


def _holds_back(settings: Mapping[str, Any], resource: str) -> bool:
    """Whether a node could be too small in this resource. Even the default threshold holds back some memory."""
    threshold = lookup(settings, "evictionHard", MARGIN_SIGNALS.get(resource, "")) or "0%"
    reserved = any(lookup(settings, name, resource) for name in RESERVATIONS)
    return resource == "memory" or reserved or not threshold.endswith("%")


def _assumptions(policy: Policy, capacity: Capacity) -> Iterator[Finding]:
    for name, formula in policy.formulas.items():
        if formula in BY_POD_LIMIT and has_size(capacity) and "pods" not in capacity:
            yield Finding(
                "max_pods_assumed",
                f"The formula {formula} of {OPTION_OF[name]} was worked out for the kubelet's default maxPods. "
                "Give the node's own as pods in the capacity.",
            )


def _changes(now: kubelet.Review, then: kubelet.Review, old: int, new: int, capacity: Capacity) -> Iterator[Finding]:
    """What the other version does differently with the same policy."""
    before, after = ({name: each.settings[name] for name in OPTION_OF} for each in (now, then))
    for name, key in dict.fromkeys(entry[:2] for entry in (*unmet(after, before), *unmet(before, after))):
        was, becomes = (shown(lookup(each, name, key)) for each in (before, after))
        yield Finding("default_changes", f"{label(name, key)} is {was}, and in kubelet 1.{new} it is {becomes}.")
    pages = any(size for name, size in read_capacity(capacity).items() if name.startswith("hugepages-"))
    if pages and old < HUGE_PAGES_NOT_AVAILABLE <= new:
        yield Finding(
            "signal_changes",
            f"From kubelet 1.{HUGE_PAGES_NOT_AVAILABLE}, {signals.MEMORY} leaves out the node's huge pages, so its "
            "thresholds fire that much sooner.",
        )
