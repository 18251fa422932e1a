"""The work of role audit."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._action import perform
from .._alerts.model.audit_metrics import exposition
from .._cut_off import cut_off_after
from .._document.model.document import File
from .._kubelet import inspection
from .._policy.host import kubelet_access, node_name, writer_of
from .._policy.variables import HostVariables
from .._report.build import ReportOptions, make_report, read_timeout
from .._report.document import document_of
from .._report.hosts import accepted_by, earlier_audit, fail_on, is_read, policy_options, subjects_of
from .._report.koordlet import with_koordlet
from .._report.model.findings import UNREADABLE, fails
from .._rollout.features import Features
from .._rollout.model.run import UNREACHABLE
from .._values.claims import TASK
from .._values.errors import EvictionError
from .._values.listing import some
from .reporting import Reporting, ReportingRole

#: One host holds a fork for no longer than this.
HOST_SECONDS = 120
#: The share of the audit's time that is kept for reading through the API what the hosts did not give.
API_SHARE = 0.25


def hosts_to_read(out: Reporting) -> list[str]:
    for check in (accepted_by, fail_on, _seconds, earlier_audit):
        check(out.host)
    return [host.name for host in out.hosts if is_read(host)]


def read(features: Features, host: HostVariables) -> dict[str, Any]:
    whole, left = _seconds(host)
    seconds = min(HOST_SECONDS, left - whole * API_SHARE)
    if seconds < 1:
        raise EvictionError("timeout", "The time for reading hosts was used up. Raise audit_timeout or --forks.")
    given = kubelet_access(host)
    options: dict[str, Any] = {name: given[name] for name in ("service", "config_file", "config_dir") if name in given}
    writer = TASK
    with suppress(EvictionError):  # The report says what is wrong with the policy.
        options.update(policy_options(host))
        writer = writer_of(host)
    options = {**features.defaults("kubelet_eviction_info"), **options, "node_name": node_name(host, "audit")}
    task = replace(features.task, params={}, writer=writer)
    with cut_off_after(seconds):
        return perform(task, options, inspection.ARGUMENT_SPEC, lambda: inspection.run(task, features.step, host.name))


def report(out: Reporting) -> dict[str, Any]:
    host, subjects = out.host, subjects_of(out.hosts)
    whole, left = _seconds(host)
    options = ReportOptions(
        name="audit",
        fail_on=fail_on(host),
        koordlet_namespace=str(host.get("audit_koordlet_namespace") or "").strip(),
        accept={code for subject in subjects for code in subject.accept},
        # Ansible's own work on each host cannot be cut short, and must not cost the report every node.
        seconds=max(left, whole * API_SHARE),
        earlier=earlier_audit(host),
    )
    if options.koordlet_namespace:
        out.task.limit(options.seconds * API_SHARE)
        subjects = with_koordlet(out.task, subjects, out.hosts)
    made = make_report(out.task, options, subjects)
    files = [File("audit.prom", exposition(made), is_watched=True)]
    result = out.publish(document_of(made, out.is_narrowed)._replace(files=files))
    summary, infos = made["summary"], {each.host: each.info for each in subjects}
    for name in {each.name for each in out.hosts} - infos.keys():
        out.outcomes[name] = {"state": "not reached", "note": "duplicate_node"}
    for node in made["nodes"]:
        name, found = str(node["host"]), node["findings"]
        fatal = [each for each in found if fails(each["code"], each["severity"], options.fail_on)]
        if fatal and infos[name].get("code") == UNREACHABLE:
            out.blame(name, UNREACHABLE, infos[name]["msg"])
        elif fatal:
            out.blame(name, "audit_failed", ", ".join(dict.fromkeys(each["code"] for each in fatal)) + ".")
        elif unread := [each["code"] for each in found if each["code"] in UNREADABLE]:
            out.outcomes[name] = {"state": "not reached", "note": ", ".join(dict.fromkeys(unread))}
    where = some(summary["failed_nodes"], 10) or "the cluster"
    failure = {"code": "audit_failed", "msg": f"The audit fails with audit_fail_on={options.fail_on}, on {where}."}
    return {**result, "passed": summary["passed"], "failure": None if summary["passed"] else failure}


def _seconds(host: HostVariables) -> tuple[float, float]:
    """Return the time that the audit has in all, and how much of it is left."""
    whole = read_timeout(host.get("audit_timeout") or "30m", "audit_timeout")
    began = (host.raw("_eviction_resolved") or {}).get("began")
    return whole, whole - (time.time() - float(began) if began else 0)


ROLE = ReportingRole(report, reads=("kubelet", "taints"), hosts_to_read=hosts_to_read, read=read)
