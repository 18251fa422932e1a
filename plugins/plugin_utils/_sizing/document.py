"""A sizing as a document, with each pool's policy as a file of variables."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence

from .._document.model.document import (
    Block,
    Code,
    Document,
    File,
    Findings,
    Label,
    Row,
    Section,
    Table,
    Text,
    printable,
)
from .._document.model.findings import Rated, group_findings
from .._policy.model.document import VARIABLE
from .._prometheus.model.period import describe
from .._values.listing import count, some
from .._values.quantity import approximate_bytes
from .._yaml.syntax import block
from .info import Sizing
from .model.costs import Cost
from .model.outliers import per_second
from .model.recommendation import Recommendation
from .policy_file import with_checksum

_WIDTH = 116
_BASIS = {
    "given": "as asked",
    "measured": "the fastest in the sample, outliers aside",
    "history": "faster than the present policy, which the kernel has beaten",
    "floor": "the least that is sized for, as the sample saw no faster growth",
}
_HEAD = ("pool", "policy", "reserved", "threshold", "withstands", "pods keep", "memory", "cpu", "under-reserved")


def document_of(sizing: Sizing, file_names: Mapping[str, str]) -> Document:
    """``file_names`` has by pool the file for its policy. The terminal shows a policy only if it has none."""
    pools = list(sizing["pools"].values())
    unfiled = [pool for pool in pools if pool["name"] not in file_names]
    found = [(pool["name"], _rated(each)) for pool in pools for each in pool["findings"]]
    headline, *others = map(_headline, pools)
    return Document(
        "recommend",
        f"{count(len(pools), 'pool')}" if others else headline,
        [
            Section("Findings", [Findings(group_findings(found), "pool")]),
            *(
                Section(pool["name"], _policy(pool), ("terminal", "html") if pool in unfiled else ("html",))
                for pool in pools
            ),
            Section("Comparison", [_comparison(pools, unfiled)], ("terminal",)),
            Section("Comparison", [_comparison(pools, pools)], ("html",)),
        ],
        notes=[f"{each}." for each in (headline, *others)] if others else (),
        data={**sizing},
        summary={pool["name"]: {"policy": pool["policy"], "trusted": pool["trusted"]} for pool in pools},
        files=[
            File(name, with_checksum(policy_text(sizing["pools"][pool]), name), may_be_edited=True)
            for pool, name in file_names.items()
        ],
    )


def _rated(finding: Mapping[str, str]) -> Rated:
    severity = "error" if finding["code"] == "no_policy_fits" else "warning"
    return {"severity": severity, "code": finding["code"], "message": finding["message"]}


def _headline(pool: Recommendation) -> str:
    history = f", {describe(pool['history'])}" if pool["history"] else ""
    where = f"{pool['name']} ({count(len(pool['nodes']), 'node')}{history})"
    if not pool["policy"]:
        return f"no policy fits {where}"
    doubt = "" if pool["trusted"] else ". The sample is not trusted, so nothing is lowered"
    share, rate = pool["comparison"][0]["allocatable_percent"], per_second(pool["surge"]["rate"])
    return f"{where} is sized for growth of {rate}, and pods keep {share:g}% of the memory{doubt}"


def _policy(pool: Recommendation) -> list[Block]:
    if not pool["policy"]:
        return []
    return [Code(block({VARIABLE: pool["policy"]})), *(Text(reason, Label(names)) for names, reason in _reasons(pool))]


def _reasons(pool: Recommendation) -> list[tuple[str, str]]:
    """Values that share a reason share a line."""
    surge = pool["surge"]
    sharing = {f"{per_second(surge['rate'])}, {_BASIS[surge['basis']]}.": ["The rate"]}
    for value in pool["values"]:
        label = f"{value['option']}[{value['key']}]" if value["key"] else value["option"]
        sharing.setdefault(value["reason"], []).append(label)
    return [(", ".join(names), reason) for reason, names in sharing.items()]


def _comparison(pools: Sequence[Recommendation], with_formulas: Sequence[Recommendation]) -> Table:
    rows = [
        Row([pool["name"], *_cells(cost)])
        for pool in pools
        for cost in pool["comparison"]
        if pool in with_formulas or cost["name"] in ("recommended", "present")
    ]
    return Table([*_HEAD, "no longer fit"], rows, most=len(rows))


def _cells(cost: Cost) -> list[str]:
    memory, cpu = cost["change"]["memory"], cost["change"]["cpu"]
    return [
        cost["name"],
        approximate_bytes(cost["reserved_memory"]),
        approximate_bytes(cost["hard_memory"]),
        per_second(cost["surge_rate"]) if cost["surge_rate"] else "no growth",
        f"{cost['allocatable_percent']:g}%",
        f"{'-' if memory < 0 else '+'}{approximate_bytes(abs(memory))}" if memory else "same",
        f"{cpu:+}m" if cpu else "same",
        count(cost["under_reserved"], "node"),
        "unknown" if cost["rejected"] is None else count(cost["rejected"], "pod"),
    ]


def policy_text(pool: Recommendation) -> str:
    def comments(pairs: Sequence[tuple[str, str]]) -> list[str]:
        wrapper = textwrap.TextWrapper(_WIDTH, "# ", "#     ", break_on_hyphens=False)
        return [line for pair in pairs for line in wrapper.wrap(": ".join(pair))]

    source = f"From {describe(pool['history'])}" if pool["history"] else "Sampled"
    lines = [
        f"# Recommended by headroom.eviction for {pool['name']}.",
        *comments([(source, some(pool["nodes"], 3)), *((each["code"], each["message"]) for each in pool["findings"])]),
        "#",
        *comments(_reasons(pool)),
        "---",
        *block({VARIABLE: pool["policy"]}),
        "# The pool's smallest node, for the playbooks that need no cluster.",
        *block({"eviction_capacity": pool["capacity"], "eviction_kubelet_version": pool["kubelet_version"]}),
    ]
    return printable("\n".join(lines) + "\n")
