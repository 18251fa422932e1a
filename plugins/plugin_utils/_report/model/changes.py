"""What has changed between two audits. Use, headroom, times and the wording of findings always move, and are left out.

The earlier report may be of any release, so a part that either report lacks is not compared.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

Fields = Mapping[str, Any]
#: By topic and then by name, the steady facts of a node or of the cluster. A topic that is unknown is absent.
Facts = dict[str, dict[str, Any]]


class Change(TypedDict):
    #: node, setting, source, policy, finding, condition, taint, capacity, machine or cluster.
    topic: str
    name: str
    #: None where there was, or is, no such thing.
    before: Any
    after: Any
    #: Empty for a change to the cluster as a whole.
    nodes: list[str]


class Changes(TypedDict):
    #: When the earlier report was made, and by which release. 0.1.0 did not record that.
    since: str
    collection_version: str | None
    differences: list[Change]


@dataclass(frozen=True)
class Snapshot:
    """All of a report that is compared."""

    generated: str
    collection_version: str | None
    cluster: Facts
    nodes: dict[str, Facts]


def snapshot(report: Fields) -> Snapshot:
    """Raises LookupError, TypeError or AttributeError for a report that does not have the shape of one."""
    general = [group for group in (*report["findings"], *report.get("accepted", ())) if not group["nodes"]]
    cluster = {"finding": _findings(general)}
    if named := report["summary"].get("cluster"):
        cluster["cluster"] = {"server": named["server"]}
    nodes = {str(node["name"]): _facts(node) for node in report["nodes"]}
    return Snapshot(str(report["generated"]), report.get("collection_version"), cluster, nodes)


def changes_between(earlier: Snapshot, now: Snapshot) -> Changes:
    """One entry for each change, however many nodes share it. The most widespread comes first."""
    on_nodes = []
    for name in sorted({*earlier.nodes, *now.nodes}):
        old, new = (side.nodes.get(name) for side in (earlier, now))
        if old is None or new is None:
            on_nodes.append((name, _change("node", "audited", old is not None, new is not None)))
        else:
            on_nodes += [(name, each) for each in _differences(old, new)]
    grouped: dict[str, Change] = {}
    for name, change in on_nodes:
        grouped.setdefault(repr(change), change)["nodes"].append(name)
    widest = sorted(grouped.values(), key=lambda each: -len(each["nodes"]))
    return {
        "since": earlier.generated,
        "collection_version": earlier.collection_version,
        "differences": [*_differences(earlier.cluster, now.cluster), *widest],
    }


def _change(topic: str, name: str, before: object, after: object) -> Change:
    return {"topic": topic, "name": name, "before": before, "after": after, "nodes": []}


def _differences(old: Facts, new: Facts) -> Iterator[Change]:
    moved = set()
    for topic in (topic for topic in new if topic in old):
        for name in sorted({*old[topic], *new[topic]}):
            before, after = old[topic].get(name), new[topic].get(name)
            unknown = topic in ("node", "source", "machine") and None in (before, after)
            # A value that has changed usually has a new source too, which adds nothing.
            if before != after and not unknown and (topic != "source" or ("setting", name) not in moved):
                moved.add((topic, name))
                yield _change(topic, name, before, after)


def _findings(found: list[Fields]) -> dict[str, Any]:
    return {str(each["code"]): each["severity"] for each in found}


def _facts(node: Fields) -> Facts:
    state, machine = node.get("state"), node.get("machine")
    facts: Facts = {
        "node": {
            # The host names the release without the v.
            "kubelet version": (node["version"] or "").removeprefix("v") or None,
            "read from": (" and ".join(node["read_from"]) or "nowhere") if "read_from" in node else None,
            "cordoned": state["cordoned"] if state else None,
        },
        "finding": _findings([*node["findings"], *node.get("accepted", ())]),
    }
    if node["values"]:
        facts["setting"] = {str(each["setting"]): each["value"] for each in node["values"]}
        facts["source"] = {str(each["setting"]): each["source"] for each in node["values"]}
    if node.get("policy") is not None:
        facts["policy"] = flat_policy(node["policy"])
    if node["resources"]:
        parts = ("capacity", "allocatable")
        facts["capacity"] = {
            f"{name} {part}": split[part] for name, split in node["resources"].items() for part in parts
        }
    if state:
        facts["condition"] = {str(each["type"]): each["status"] for each in state["conditions"]}
        facts["taint"] = dict.fromkeys(map(str, state["taints"]), "present")
    if machine:
        facts["machine"] = {
            "cgroup version": machine["cgroup_version"],
            "huge pages": machine["huge_pages"],
            "swap": machine["swap"]["capacity"] if machine["swap"] else None,
        }
    return facts


def flat_policy(policy: Fields) -> dict[str, Any]:
    """Each single value of a node's policy, under a name such as ``hard[memory.available]``."""
    flat: dict[str, Any] = {f"taints[{taint}]": "wanted" for taint in policy.get("taints", ())}
    for option, value in policy.get("kubelet", {}).items():
        flat |= (
            {f"{option}[{key}]": item for key, item in value.items()} if isinstance(value, dict) else {option: value}
        )
    return flat
