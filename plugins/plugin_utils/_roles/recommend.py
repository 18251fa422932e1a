"""The work of role recommend."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._history.host import read_logs, role_on_host
from .._policy.host import kubelet_access
from .._policy.variables import HostVariables
from .._rollout.features import Features
from .._rollout.model.run import UNREACHABLE
from .._sizing import output
from .._sizing.hosts import members_of, options_of, reads_host
from .._sizing.info import size
from .._values import lenient
from .._values.duration import format_duration
from .._values.errors import EvictionError
from .._values.listing import count, some
from .reporting import Reporting, ReportingRole


def hosts_to_read(hosts: list[HostVariables]) -> list[str]:
    return [host.name for host in hosts if options_of(host) and reads_host(host)]


def read(features: Features, host: HostVariables) -> dict[str, Any]:
    if not features.is_remote:
        raise EvictionError("host_unreadable", "Its tasks run on another machine, whose daemons are not the node's.")
    found: dict[str, Any] = {}
    try:
        with role_on_host(features.task, kubelet_access(host)):
            # First, as reading the journals adds to the page cache.
            found["daemons"] = features.step("daemons")
            found["node_name"], found["logs"] = read_logs(
                features.task, features.step, host.name, options_of(host).since
            )
    except EvictionError as error:
        found |= error.as_result()
    return found


def _earlier_files(host: HostVariables) -> Path | None:
    """The report directory, if it is on the controller."""
    given = host.get("recommend_report_dir")
    if lenient.is_blank(given) or not lenient.is_blank(host.get("eviction_report_host")):
        return None
    return Path(lenient.text(given, "recommend_report_dir")).expanduser()


def report(out: Reporting) -> dict[str, Any]:
    """A pool without a policy, or a node that was not sampled, must not pass for a finished job."""
    options = options_of(out.host)
    members, node_of = members_of(out.task.api, out.hosts, out.task.warn, _earlier_files(out.host))
    out.show(f"Sampling {count(len(members), 'node')} for {format_duration(options.period)}.")
    sizing = size(out.task, members, options)
    out.show(output.render(sizing))
    out.lines += map(output.headline, sizing["pools"].values())
    files = out.write(lambda directory: output.write_files(sizing, directory))
    for name, path in files.items():
        if Path(path).name != name:
            out.lines.append(message := f"{name} may hold edits, and is unchanged. The new policy is in {path}.")
            out.task.warn(f"file_kept: {message}")
    unsized = {node: pool for pool in sizing["pools"].values() if not pool["policy"] for node in pool["nodes"]}
    for host in out.hosts:
        if reads_host(host) and host.reading().get("code") == UNREACHABLE:
            out.blame(host.name, UNREACHABLE, host.reading()["msg"])
        elif (node := node_of[host.name]) in sizing["unread"]:
            out.blame(host.name, "node_unread", sizing["unread"][node])
        elif node in unsized:
            out.blame(host.name, "no_policy_fits", unsized[node]["findings"][0]["message"])
    failure = None
    if unfit := next((pool for pool in sizing["pools"].values() if not pool["policy"]), None):
        failure = {"code": "no_policy_fits", "msg": f"{unfit['name']}: {unfit['findings'][0]['message']}"}
    elif unread := sizing["unread"]:
        failure = {
            "code": "node_unread",
            "msg": f"The sizing leaves out {some([*unread])}. {next(iter(unread.values()))}",
        }
    summary = {name: {"policy": pool["policy"], "trusted": pool["trusted"]} for name, pool in sizing["pools"].items()}
    return {**sizing, "summary": summary, "files": files, "failure": failure}


ROLE = ReportingRole(report, "eviction_sizing_info", hosts_to_read=lambda out: hosts_to_read([*out.hosts]), read=read)
