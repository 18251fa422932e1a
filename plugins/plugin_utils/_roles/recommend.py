"""The work of role recommend."""

from __future__ import annotations

from typing import Any

from .._history.host import read_logs, role_on_host
from .._policy.host import kubelet_access
from .._policy.variables import HostVariables
from .._prometheus.model.period import length
from .._rollout.features import Features
from .._rollout.model.run import UNREACHABLE
from .._sizing.document import document_of
from .._sizing.hosts import members_of, options_of, reads_host, run_options
from .._sizing.info import size
from .._sizing.policy_file import free_path
from .._values.errors import EvictionError
from .._values.listing import count, some
from .reporting import Reporting, ReportingRole


def hosts_to_read(out: Reporting) -> list[str]:
    """A wrong variable is refused here, before any time is spent on the hosts."""
    run_options(out.host)
    return [host.name for host in out.hosts if options_of(host) and reads_host(host)]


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


def report(out: Reporting) -> dict[str, Any]:
    """A pool without a policy, or a node that was not sampled, must not pass for a finished job."""
    options = run_options(out.host)
    members, node_of = members_of(out.task.api, out.hosts, out.task.warn, out.directory)
    if not options.prometheus:
        out.show(f"Sampling {count(len(members), 'node')} for {length(options.period)}.")
    sizing = size(out.task, members, options)
    names = _file_names(out, [name for name, pool in sizing["pools"].items() if pool["policy"]])
    result = out.publish(document_of(sizing, names))
    keys = {"json": "recommend.json", **{file: f"{pool}.yml" for pool, file in names.items()}}
    files = {keys.get(key, "recommend.html"): path for key, path in result["files"].items()}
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
    return {**sizing, **result, "files": files, "failure": failure}


def _file_names(out: Reporting, pools: list[str]) -> dict[str, str]:
    """The directory may be group_vars. A file that a person wrote or changed stays, and the new one goes beside it."""
    if out.task.check_mode or not (out.directory or out.report_host):
        return {}
    names = {pool: free_path(out.directory / f"{pool}.yml").name if out.directory else f"{pool}.yml" for pool in pools}
    for pool, name in names.items():
        if name != f"{pool}.yml":
            out.task.warn(f"file_kept: {pool}.yml may hold edits, and is unchanged. The new policy is in {name}.")
    return names


ROLE = ReportingRole(report, "eviction_sizing_info", hosts_to_read=hosts_to_read, read=read)
