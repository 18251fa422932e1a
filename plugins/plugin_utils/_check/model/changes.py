"""What a change of the inventory does to each pool, from the checks before and after it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypedDict

from ..._document.model.findings import Rated
from ..._kubelet.model.values import by_label, from_labels, label, unmet
from ..._policy.model.document import OPTION_OF, Policy, has_size, parse_policy
from ..._policy.model.review import review_policy
from ..._values.errors import EvictionError
from .verdicts import Verdict

#: The pool of a host that has left the inventory, if the earlier check did not record it.
UNKNOWN_POOL = "unknown pool"
Restart = Literal["yes", "no", "maybe"]


class HostRecord(TypedDict):
    pool: str
    #: `policy` for eviction_policy, `task` for the roles' own variables, and None for a host with neither.
    by: str | None


class Check(NamedTuple):
    verdicts: Sequence[Verdict]
    #: Empty in a check from before 0.4.0.
    hosts: Mapping[str, HostRecord]
    generated: str = ""


class Difference(TypedDict):
    name: str
    before: Any
    after: Any
    #: The policy drops it, yet configure will not take it back.
    stays: bool


class Change(TypedDict):
    """What changes for some hosts of one pool that are alike."""

    pool: str
    hosts: list[str]
    #: `unread` if one of the two policies could not be read, and `refused` if the new one could not be applied.
    kind: Literal["changed", "added", "removed", "unread", "refused"]
    differences: list[Difference]
    #: Of each node, in millicores and bytes. Empty where it is not known.
    allocatable_before: Mapping[str, int]
    allocatable: Mapping[str, int]
    #: `maybe` where that depends on what the node has now.
    restart: Restart
    new_findings: list[Rated]
    gone_findings: list[str]


def changes_between(earlier: Check, now: Check, inventory: Sequence[str]) -> list[Change]:
    """A host of the `inventory` that this check leaves out has not been removed."""
    old, new = ({host: n for n, each in enumerate(side.verdicts) for host in each["hosts"]} for side in (earlier, now))
    alike: dict[tuple[Any, ...], list[str]] = {}
    for host in [*new, *sorted(old.keys() - new.keys() - set(inventory))]:
        was, becomes = earlier.hosts.get(host), now.hosts.get(host)
        pool = (becomes or was or {"pool": UNKNOWN_POOL})["pool"]
        # Before 0.4.0 a check did not record who asked. Most policies are documents.
        takes_back = all(each["by"] == "policy" for each in (was, becomes) if each)
        alike.setdefault((pool, old.get(host), new.get(host), takes_back), []).append(host)
    found = []
    for (pool, before, after, takes_back), hosts in alike.items():
        sides = (None if n is None else side.verdicts[n] for n, side in ((before, earlier), (after, now)))
        change = _change(pool, hosts, takes_back, *sides)
        has_news = change["differences"] or change["new_findings"] or change["gone_findings"]
        if has_news or change["kind"] in ("added", "removed"):
            found.append(change)
    return sorted(found, key=lambda each: each["pool"])


def gain(changes: Sequence[Change]) -> dict[str, int]:
    """By resource, what pods gain on all these hosts together, as far as that is known."""
    total: Counter[str] = Counter()
    for each in changes:
        before, after = each["allocatable_before"], each["allocatable"]
        known = {*before, *after} if each["kind"] in ("added", "removed") else before.keys() & after.keys()
        total.update({name: (after.get(name, 0) - before.get(name, 0)) * len(each["hosts"]) for name in known})
    return {name: amount for name, amount in sorted(total.items()) if amount}


def _change(pool: str, hosts: list[str], takes_back: bool, old: Verdict | None, new: Verdict | None) -> Change:
    change = Change(
        pool=pool,
        hosts=hosts,
        kind="changed",
        differences=[],
        allocatable_before={},
        allocatable={},
        restart="no",
        new_findings=_new_findings(old, new) if new else [],
        gone_findings=sorted(_codes(old).keys() - _codes(new).keys()) if old and new else [],
    )
    if old and new:
        return _compared(change, old, new, takes_back)
    (only,) = filter(None, (old, new))
    allocatable = _outcome(_policy(only), only)[1]
    if old:
        return {**change, "kind": "removed", "allocatable_before": allocatable}
    restart: Restart = "maybe" if "kubelet" in only["policy"] else "no"
    return {**change, "kind": "added", "allocatable": allocatable, "restart": restart}


def _compared(change: Change, old: Verdict, new: Verdict, takes_back: bool) -> Change:
    if any(each["status"] == "failed" and not each["policy"] for each in (old, new)):
        return {**change, "kind": "unread", "restart": "maybe" if "kubelet" in new["policy"] else "no"}
    asked = _policy(new)
    was = _respelt(_policy(old), asked)
    change["differences"] = list(_differences(_flat(was, old), _flat(asked, new), takes_back))
    # Formulas are worked out from the node's real size, so a corrected size in the inventory restarts nothing.
    becomes = asked if takes_back else _over(was, asked)
    (running, _unused), (settings, allocatable) = (_outcome(each, new) for each in (was, becomes))
    if settings is None:
        return {**change, "kind": "refused"}
    if _flat_kubelet(was, new, named=False) != _flat_kubelet(becomes, new, named=False):
        change["restart"] = "maybe" if running == settings and has_size(new["capacity"]) else "yes"
    return {**change, "allocatable_before": _outcome(was, old)[1], "allocatable": allocatable}


def _policy(verdict: Verdict) -> Policy:
    return parse_policy(verdict["policy"])


def _respelt(was: Policy, asked: Policy) -> Policy:
    """Write the values that stay the same as they are written now, such as 1024Mi as 1Gi."""
    differing = {label(name, key) for name, key, _value in unmet(asked.kubelet, was.kubelet)}
    same = {name: value for name, value in by_label(asked.kubelet).items() if name not in differing}
    return replace(was, kubelet=from_labels(by_label(was.kubelet) | same))


def _over(was: Policy, asked: Policy) -> Policy:
    """What is in force where nothing is taken back."""
    kept = {name: value for name, value in was.kubelet.items() if name not in asked.formulas}
    kubelet = from_labels(by_label(kept) | by_label(asked.kubelet))
    formulas = {name: formula for name, formula in was.formulas.items() if name not in asked.kubelet}
    return replace(asked, kubelet=kubelet, formulas={**formulas, **asked.formulas})


def _outcome(policy: Policy, node: Verdict) -> tuple[Mapping[str, Any] | None, Mapping[str, int]]:
    """The settings and the allocatable over the kubelet's defaults, unless it would not start."""
    try:
        kubelet = review_policy(policy, node["version"], node["capacity"]).kubelet
    except EvictionError:
        return None, {}
    return (None, {}) if kubelet.errors else (kubelet.settings, kubelet.allocatable)


def _differences(before: Mapping[str, Any], after: Mapping[str, Any], takes_back: bool) -> Iterator[Difference]:
    for name in {**before, **after}:
        if before.get(name) != after.get(name):
            stays = name not in after and not takes_back and not name.startswith("eviction_")
            yield {"name": name, "before": before.get(name), "after": after.get(name), "stays": stays}


def _flat(policy: Policy, verdict: Verdict) -> dict[str, Any]:
    """Each single value, under a name such as ``hard[memory.available]``."""
    return {
        **_flat_kubelet(policy, verdict, named=True),
        **{f"taints[{taint}]": "set" for taint in policy.taints},
        **{f"koordlet.{name}": value for name, value in _by_key(policy.koordlet)},
        **dict(_by_key({"eviction_capacity": verdict["capacity"], "eviction_kubelet_version": verdict["version"]})),
    }


def _flat_kubelet(policy: Policy, node: Verdict, named: bool) -> dict[str, Any]:
    """Formulas are worked out where the size is known, and then `named` beside their amounts."""
    if not has_size(node["capacity"]):
        return dict(_by_key(policy.as_dict().get("kubelet", {})))
    options = policy.kubelet_options(node["capacity"])
    for name, formula in policy.formulas.items() if named else ():
        options[OPTION_OF[name]] = {key: f"{amount} ({formula})" for key, amount in options[OPTION_OF[name]].items()}
    return dict(_by_key(options))


def _by_key(options: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}[{key}]", item) for key, item in value.items())
        else:
            yield name, value


def _codes(verdict: Verdict) -> Counter[str]:
    return Counter(each["code"] for each in (*verdict["findings"], *verdict["accepted"]))


def _new_findings(old: Verdict | None, new: Verdict) -> list[Rated]:
    """A finding whose figures or wording have changed is the same one, unless there are now more of its code."""
    more, known = _codes(new) - (_codes(old) if old else Counter()), [*old["findings"], *old["accepted"]] if old else []
    return [each for each in new["findings"] if each["code"] in more and each not in known]
