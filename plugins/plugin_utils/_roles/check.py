"""The work of role check. One task judges all hosts, as a task for each would cost more than the judging."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any

from .._check.hosts import case_of
from .._check.model.size import release_of
from .._check.model.verdicts import FAIL_ON, failing_hosts, headline, judge, summarise
from .._check.output import render_junit, render_table
from .._report.files import write_all
from .._report.words import tally
from .._values import lenient
from .._values.listing import some
from .jobs import agreed
from .reporting import Reporting

FORMAT = 1
RULE = "It holds for the whole run, so give it with -e, and choose the hosts with eviction_hosts."


def report(out: Reporting) -> dict[str, Any]:
    options = agreed({each.name: each.options("check") for each in out.hosts}, "check", RULE)
    fail_on = lenient.choice(options.get("fail_on") or "unjudged", "check_fail_on", FAIL_ON)
    upgrade_to = release_of(options.get("upgrade_to"), "check_upgrade_to")
    verdicts = judge({each.name: case_of(each) for each in out.hosts}, upgrade_to)
    summary = summarise(verdicts, fail_on, upgrade_to)
    table = render_table(verdicts, summary)
    out.show(f"\n{table}\n")

    def write(directory: Path) -> dict[str, str]:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        document = {"format": FORMAT, "generated": now, "summary": summary, "verdicts": verdicts}
        contents = {
            "json": ("json", json.dumps(document, indent=1) + "\n"),
            "junit": ("xml", render_junit(verdicts, summary, fail_on, now)),
        }
        return write_all("check", contents, directory)

    files = out.write(write)
    out.lines.append(f"Summary of check on {headline(summary)}.")
    out.lines += [f"  Findings: {tally(summary['findings'])}."] if summary["findings"] else []
    for name in failing_hosts(verdicts, fail_on):
        out.blame(name, "check_failed", f"Its policy fails with check_fail_on={fail_on}. See the table above.")
    message = (
        f"The check fails with check_fail_on={fail_on}, on {some(summary['failed_hosts'], 3)}. "
        f"{headline(summary)}. See the table above."
    )
    failure = None if summary["passed"] else {"code": "check_failed", "msg": message}
    return {"passed": summary["passed"], "summary": summary, "table": table, "files": files, "failure": failure}
