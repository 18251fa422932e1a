"""The rules as a document: what each pool is watched for, and the two files."""

from __future__ import annotations

from collections.abc import Sequence

from .._document.model.document import Document, File, Row, Section, Table
from .._kubelet.model import signals
from .._values.listing import count, some
from .files import RESOURCE, rule_files
from .model.pools import UNKNOWN, Group, Level, Limits
from .model.recording import recording_rules
from .options import Options

_SHOWN = (signals.MEMORY, signals.NODEFS, signals.IMAGEFS)


def document_of(groups: Sequence[Group], options: Options, has_hosts: bool) -> Document:
    """Without hosts there is one group, and every node is held to its thresholds as one of unknown pool."""
    alerts = options.alerts.rules(groups, options.pool_labels)
    texts = rule_files([*recording_rules(groups, options.pool_labels), *alerts], options.namespace, options.labels)
    watched = [(group, group.limits) for group in groups if group.limits]
    rows = [
        Row([*([group.pool, some(group.nodes, 2)] if has_hosts else [UNKNOWN, "all"]), *_thresholds(limits)])
        for group, limits in watched
    ]
    names, pools = (
        list(dict.fromkeys(each)) for each in ((rule["alert"] for rule in alerts), (g.pool for g, _ in watched))
    )
    selected = ", ".join(f"{key}={value}" for key, value in options.labels.items()) or "no label"
    notes = [
        f"{RESOURCE} has {selected}. For kube-prometheus-stack, release in alerts_labels must be the name of its "
        "Helm release."
    ]
    notes += ["There is no inventory, so the rules hold every node to this policy."] * (not has_hosts)
    if others := [node for group in groups if not group.limits for node in group.nodes]:
        notes.append(
            f"The rules leave out {some(others, 3)}, and replace any earlier ones. Choose all pools to watch all."
        )
    return Document(
        "alerts",
        f"{count(len(names), 'alert')} for {count(len(pools), 'pool')}",
        [Section("First thresholds", [Table(["pool", "nodes", *_SHOWN], rows, most=len(rows))])],
        notes,
        forms=(),
        summary={"alerts": names, "pools": pools},
        files=[File(name, text, may_be_edited=True) for name, text in texts.items()],
    )


def _thresholds(limits: Limits) -> list[str]:
    def written(signal: str, level: Level) -> str:
        parts = [signals.describe_amount(signal, level.amount)] * bool(level.amount)
        return " or ".join([*parts, *[f"{level.share * 100:g}%"] * bool(level.share)]) or "none"

    return [written(signal, dict(limits.levels).get(signal, Level(0, 0))) for signal in _SHOWN]
