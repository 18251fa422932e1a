"""A sizing for the terminal, and as files: the whole as JSON, and each pool's policy as a file of variables."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from .._policy.model.document import VARIABLE
from .._report.files import write_all
from .._report.table import columns
from .._report.words import printable
from .._values.listing import count, some
from .._values.quantity import approximate_bytes
from .._yaml.syntax import block
from .info import Sizing
from .model.costs import Cost
from .model.outliers import per_second
from .model.recommendation import Recommendation
from .model.values import Value
from .policy_file import free_path, with_checksum

FORMAT = 1
_WIDTH = 116
_BASIS = {
    "given": "as asked",
    "measured": "the fastest in the sample, outliers aside",
    "history": "faster than the present policy, which the kernel has beaten",
    "floor": "the least that is sized for, as the sample saw no faster growth",
}


def headline(pool: Recommendation) -> str:
    where = f"{pool['name']} ({count(len(pool['nodes']), 'node')})"
    if not pool["policy"]:
        return f"{where}: no policy fits."
    doubt = "" if pool["trusted"] else " The sample is not trusted, so nothing is lowered."
    share = pool["comparison"][0]["allocatable_percent"]
    return (
        f"{where}: sized for growth of {per_second(pool['surge']['rate'])}; pods keep {share:g}% of the memory.{doubt}"
    )


def render(sizing: Sizing) -> str:
    return printable("\n\n".join("\n".join(part) for pool in sizing["pools"].values() for part in _parts(pool) if part))


def _parts(pool: Recommendation) -> Iterator[list[str]]:
    yield [headline(pool)]
    yield [line for each in pool["findings"] for line in _wrapped(f"{each['code']}: {each['message']}", "- ")]
    if pool["policy"]:
        yield block({VARIABLE: pool["policy"]})
        yield _reasons(pool, "")
    head = [
        "policy",
        "reserved",
        "threshold",
        "withstands",
        "pods keep",
        "memory",
        "cpu",
        "under-reserved",
        "no longer fit",
    ]
    yield columns(head, [_row(each) for each in pool["comparison"]])


def _wrapped(text: str, lead: str) -> list[str]:
    further = f"{lead}    " if lead.startswith("#") else " " * (len(lead) or 4)
    return textwrap.wrap(text, _WIDTH, initial_indent=lead, subsequent_indent=further, break_on_hyphens=False)


def _reasons(pool: Recommendation, lead: str) -> list[str]:
    """Values that share a reason share a line."""
    surge = pool["surge"]
    sharing = {f"{per_second(surge['rate'])}, {_BASIS[surge['basis']]}.": ["The rate"]}
    for value in pool["values"]:
        sharing.setdefault(value["reason"], []).append(_label(value))
    return [line for reason, names in sharing.items() for line in _wrapped(f"{', '.join(names)}: {reason}", lead)]


def _label(value: Value) -> str:
    return f"{value['option']}[{value['key']}]" if value["key"] else value["option"]


def _row(cost: Cost) -> list[str]:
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


def policy_file(pool: Recommendation) -> str:
    notes = [
        f"Sampled on {some(pool['nodes'], 3)}.",
        *(f"{each['code']}: {each['message']}" for each in pool["findings"]),
    ]
    comments = [*(line for note in notes for line in _wrapped(note, "# ")), "#", *_reasons(pool, "# ")]
    lines = [
        f"# Recommended by headroom.eviction for {pool['name']}.",
        *comments,
        "---",
        *block({VARIABLE: pool["policy"]}),
    ]
    lines += ["# The pool's smallest node. Only the playbook check reads these two."]
    lines += block({"eviction_capacity": pool["capacity"], "eviction_kubelet_version": pool["kubelet_version"]})
    return printable("\n".join(lines) + "\n")


def write_files(sizing: Sizing, directory: Path) -> dict[str, str]:
    """Write recommend.json and POOL.yml, and return the paths by those names.

    The directory may be group_vars. A file that a person wrote or changed stays, and the new one goes beside it.
    """
    whole = json.dumps({"format": FORMAT, **sizing}, indent=1) + "\n"
    files = write_all("recommend", {"recommend.json": ("json", whole)}, directory)
    for name, pool in sizing["pools"].items():
        if pool["policy"]:
            path = free_path(directory / f"{name}.yml")
            suffix, text = path.name.removeprefix(f"{name}."), with_checksum(policy_file(pool), path.name)
            files |= write_all(name, {f"{name}.yml": (suffix, text)}, directory)
    return files
