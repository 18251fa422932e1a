"""The work of role check. One task judges all hosts, as a task for each would cost more than the judging."""

from __future__ import annotations

from typing import Any

from .._check.document import document_of
from .._check.hosts import case_of, record_of
from .._check.model.changes import Check
from .._check.model.size import release_of
from .._check.model.verdicts import FAIL_ON, failing_hosts, judge, summarise
from .._check.review import earlier_check, reviewed
from .._document.files import now
from .._values import lenient
from .._values.listing import some
from .jobs import agreed
from .reporting import Reporting, ReportingRole

RULE = "It holds for the whole run, so give it with -e, and choose the hosts with eviction_hosts."


def report(out: Reporting) -> dict[str, Any]:
    options = agreed({each.name: each.options("check") for each in out.hosts}, "check", RULE)
    fail_on = lenient.choice(options.get("fail_on") or "unjudged", "check_fail_on", FAIL_ON)
    upgrade_to = release_of(options.get("upgrade_to"), "check_upgrade_to")
    earlier = earlier_check(options.get("compare_to"), "check_compare_to")
    verdicts = judge({each.name: case_of(each) for each in out.hosts}, upgrade_to)
    summary = summarise(verdicts, fail_on, upgrade_to)
    check = Check(verdicts, {each.name: record_of(each) for each in out.hosts}, now())
    document = document_of(check, summary, fail_on)
    result = out.publish(reviewed(document, earlier, check, out.host.raw("groups")["all"]) if earlier else document)
    for name in failing_hosts(verdicts, fail_on):
        out.blame(name, "check_failed", f"Its policy fails with check_fail_on={fail_on}.")
    message = f"The check fails with check_fail_on={fail_on}, on {some(summary['failed_hosts'], 3)}."
    failure = None if summary["passed"] else {"code": "check_failed", "msg": message}
    return {**result, "passed": summary["passed"], "failure": failure}


ROLE = ReportingRole(report, reads=("kubelet", "taints", "koordlet"), needs_cluster=False)
