"""Judge the policies of an inventory. Hosts that share a policy, a size and a version are judged once."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from ..._document.model.findings import Rated
from ..._policy.model.document import Policy
from ..._policy.model.review import review_policy
from ..._values.errors import EvictionError, Finding
from ..._values.listing import count, some

Status = Literal["failed", "not judged", "warning", "ok"]
#: From the gravest.
STATUSES: tuple[Status, ...] = ("failed", "not judged", "warning", "ok")
#: The statuses that fail a check, by the value of check_fail_on.
FAIL_ON = {"never": STATUSES[:0], "error": STATUSES[:1], "unjudged": STATUSES[:2], "warning": STATUSES[:3]}
_STATUS_OF: dict[str, Status] = {"error": "failed", "unjudged": "not judged", "warning": "warning"}
#: The summary becomes an artifact of a job, so it names no more hosts than this.
MOST_NAMES = 100


@dataclass(frozen=True)
class Case:
    """What a host's variables say, as far as they could be read."""

    policy: Policy = field(default_factory=Policy)
    #: In canonical form, so that equal sizes are equal.
    capacity: Mapping[str, str] = field(default_factory=dict)
    #: The minor release, such as 1.34.
    version: str | None = None
    allow: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()
    #: What was found while reading the variables.
    errors: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()

    @property
    def key(self) -> str:
        return json.dumps({**vars(self), "policy": self.policy.key}, sort_keys=True, default=repr)


class Verdict(TypedDict):
    hosts: list[str]
    status: Status
    policy: Mapping[str, object]
    capacity: Mapping[str, str]
    version: str | None
    #: Millicores and bytes. Empty unless the kubelet would start.
    allocatable: Mapping[str, int]
    #: Whether the policy holds after the upgrade; None if that was not asked or could not be judged.
    holds_after_upgrade: bool | None
    findings: list[Rated]
    accepted: list[Rated]


class Summary(TypedDict):
    passed: bool
    upgrade_to: str | None
    #: The number of hosts by status, and by the code of a finding.
    hosts: dict[str, int]
    findings: dict[str, int]
    failed_hosts: list[str]


def judge(cases: Mapping[str, Case], upgrade_to: str | None) -> list[Verdict]:
    """One verdict for each set of hosts that are alike, the gravest first."""
    sharing: dict[str, tuple[Case, list[str]]] = {}
    for host, case in cases.items():
        sharing.setdefault(case.key, (case, []))[1].append(host)
    clash = _koordlet_clash(sharing.values())
    verdicts = [_verdict(case, hosts, upgrade_to, clash) for case, hosts in sharing.values()]
    return sorted(verdicts, key=lambda each: (STATUSES.index(each["status"]), -len(each["hosts"])))


def failing_hosts(verdicts: Sequence[Verdict], fail_on: str) -> list[str]:
    in_vain = fail_on != "never" and all(each["status"] == "not judged" for each in verdicts)
    return [host for each in verdicts if in_vain or each["status"] in FAIL_ON[fail_on] for host in each["hosts"]]


def summarise(verdicts: Sequence[Verdict], fail_on: str, upgrade_to: str | None) -> Summary:
    """A check that could judge nothing does not pass, unless it is told never to fail."""
    hosts: dict[str, int] = dict.fromkeys(STATUSES, 0)
    findings: Counter[str] = Counter()
    for each in verdicts:
        hosts[each["status"]] += len(each["hosts"])
        findings.update(dict.fromkeys((finding["code"] for finding in each["findings"]), len(each["hosts"])))
    failing = failing_hosts(verdicts, fail_on)
    return Summary(
        passed=not failing,
        upgrade_to=upgrade_to,
        hosts=hosts,
        findings=dict(findings),
        failed_hosts=failing[:MOST_NAMES],
    )


def headline(summary: Summary) -> str:
    hosts = summary["hosts"]
    words = {"ok": "ok", "warning": "with warnings", "not judged": "not judged", "failed": "failed"}
    counts = ", ".join(f"{hosts[status]} {word}" for status, word in words.items() if hosts[status])
    upgrade = f", as they are and after an upgrade to {summary['upgrade_to']}" if summary["upgrade_to"] else ""
    return f"{count(sum(hosts.values()), 'host')}{upgrade}: {counts}"


def _verdict(case: Case, hosts: list[str], upgrade_to: str | None, clash: Sequence[Finding]) -> Verdict:
    errors, warnings = [*case.errors, *(clash if case.policy.koordlet else ())], [*case.warnings]
    unjudged = [] if case.errors else list(_missing(case))
    allocatable: Mapping[str, int] = {}
    holds = None
    try:
        review = review_policy(case.policy, case.version, case.capacity, upgrade_to, case.allow)
    except EvictionError as error:
        errors.append(Finding(error.code, error.message))
    else:
        if case.policy.parts:
            errors += review.errors
            warnings += review.warnings
            named = {each.code for each in unjudged}
            unjudged += [each for each in review.unjudged if each.code not in named and not case.errors]
            allocatable = review.kubelet.allocatable if review.starts else {}
        if case.policy.parts and (upgrade := review.upgrade):
            holds = upgrade.review.valid
            errors += _after(upgrade.version, (each for each in upgrade.review.errors if each not in errors))
            warnings += _after(upgrade.version, upgrade.warnings)
    kept = [each for each in warnings if each.code not in case.accept]
    findings = [*_rated("error", errors), *_rated("unjudged", unjudged), *_rated("warning", kept)]
    return Verdict(
        hosts=hosts,
        status=_STATUS_OF[findings[0]["severity"]] if findings else "ok",
        policy=case.policy.as_dict(),
        capacity=case.capacity,
        version=case.version,
        allocatable=allocatable,
        holds_after_upgrade=holds,
        findings=findings,
        accepted=_rated("warning", [each for each in warnings if each not in kept]),
    )


def _missing(case: Case) -> Iterator[Finding]:
    if not case.policy.parts:
        yield Finding("no_policy", "There is no policy. Set eviction_policy, or leave the host out of eviction_hosts.")
        return
    if not case.capacity:
        yield Finding("capacity_unknown", "The size is unknown. Set eviction_capacity, as in {cpu: 8, memory: 32Gi}.")
    if not case.version:
        yield Finding("version_unknown", "The version is unknown. Set eviction_kubelet_version, as in v1.34.3.")


def _koordlet_clash(groups: Iterable[tuple[Case, list[str]]]) -> list[Finding]:
    first_hosts = {json.dumps(case.policy.koordlet, sort_keys=True): hosts[0] for case, hosts in groups}
    first_hosts.pop("{}", None)
    message = (
        f"koordlet's settings are for the whole cluster, but differ between {some(list(first_hosts.values()))}. "
        "For thresholds that differ, use node_strategies. Check each cluster in a run of its own."
    )
    return [Finding("hosts_disagree", message)] if len(first_hosts) > 1 else []


def _after(version: str, findings: Iterable[Finding]) -> list[Finding]:
    return [Finding(each.code, f"After the upgrade to {version}: {each.message}") for each in findings]


def _rated(severity: str, findings: Sequence[Finding]) -> list[Rated]:
    return [Rated(severity=severity, code=each.code, message=each.message) for each in dict.fromkeys(findings)]
