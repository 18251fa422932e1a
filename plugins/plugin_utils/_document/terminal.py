"""A document for a terminal: short at any size of fleet, with its summary last. The terminal wraps the lines."""

from __future__ import annotations

from collections.abc import Iterator

from .._values.listing import count, some
from .model.document import Block, Code, Document, Findings, Section, Table, Text, printable, text_of

MOST_MESSAGES = 3
#: A longer text has an empty line between its sections.
SHORT = 15


def render_terminal(document: Document) -> str:
    parts = [*map(_section, document.sections_for("terminal"))]
    where = f" on {document.cluster}" if document.cluster else ""
    title = text_of(f"Summary of {document.name}{where}: {document.headline}.")
    parts.append([title, *(f"  {text_of(note)}" for note in document.notes)])
    separator = "\n\n" if sum(map(len, parts)) > SHORT else "\n"
    return printable(separator.join("\n".join(part) for part in parts))


def is_abridged(document: Document) -> bool:
    """Whether a terminal gets only the first rows of a table, or the first messages of a finding."""
    blocks = [block for section in document.sections_for("terminal") for block in section.blocks]
    return any(block.rows[block.most :] for block in blocks if isinstance(block, Table)) or any(
        group["messages"][MOST_MESSAGES:] for block in blocks if isinstance(block, Findings) for group in block.groups
    )


def _section(section: Section) -> list[str]:
    """Findings and the head of a table say what they are, so they need no title."""
    first, lines = section.filled[0], [line for block in section.filled for line in _lines(block)]
    if not section.title or isinstance(first, Findings) or (isinstance(first, Table) and first.head):
        return lines
    return [f"{text_of(section.title)}:", *(f"  {line}" for line in lines)]


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Text):
        yield text_of(f"{block.label.text}: {block.text}" if block.label else block.text)
    elif isinstance(block, Code):
        yield from block.lines
    elif isinstance(block, Table):
        yield from _table(block)
    elif isinstance(block, Findings):
        yield from _findings(block)


def _table(table: Table) -> Iterator[str]:
    cells = [[text_of(cell).upper() for cell in table.head]] if table.head else []
    cells += [list(map(text_of, row.cells)) for row in table.rows[: table.most]]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths) if width).rstrip()
    if rest := table.rows[table.most :]:
        yield f"and {len(rest)} more, which the report's files list"


def _findings(findings: Findings) -> Iterator[str]:
    for group in findings.groups:
        start = f"{group['severity']} {group['code']}"
        for each in group["messages"][:MOST_MESSAGES]:
            where = f" on {some(each['nodes'], 3)}" if each["nodes"] else ""
            yield text_of(f"{start}{where}: {each['message']}")
        if rest := group["messages"][MOST_MESSAGES:]:
            yield text_of(f"{start}: the report's files have {count(len(rest), 'more message')}")
