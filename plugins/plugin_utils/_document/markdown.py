"""A document as GitHub's Markdown, for a pull request or the summary of a job."""

from __future__ import annotations

import re

from .._values.listing import some
from .model.document import Block, Cell, Code, Document, Findings, Label, Table, Text, printable, text_of

#: An underscore within a word marks nothing up.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|(?<=\d)[.)](?= )")


def render_markdown(document: Document) -> str:
    parts = [f"## Eviction {_text(document.name)}: {_text(document.headline)}"]
    parts += [f"Cluster {_text(document.cluster)}."] if document.cluster else []
    parts += map(_text, document.notes)
    for section in document.sections_for("markdown"):
        parts += [f"### {_text(section.title)}"] if section.title else []
        parts += filter(None, map(_block, section.filled))
    return printable("\n\n".join(parts)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Text):
        return f"{_cell(block.label)}: {_text(block.text)}" if block.label else _text(block.text)
    if isinstance(block, Code):
        text = "\n".join(block.lines)
        fence = "`" + max(["``", *re.findall("`+", text)], key=len)
        return f"{fence}\n{text}\n{fence}"
    if isinstance(block, Table):
        head = [*map(_cell, block.head)] or [""] * len(block.rows[0].cells)
        rows = [head, ["---"] * len(head), *([*map(_cell, row.cells)] for row in block.rows)]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if isinstance(block, Findings):
        return "\n".join(
            f"- **{_text(group['severity'])}** {_cell(Label(group['code']))}"
            f"{_text(some(each['nodes'], 3)) and ' on ' + _text(some(each['nodes'], 3))}: {_text(each['message'])}"
            for group in block.groups
            for each in group["messages"]
        )
    return ""


def _cell(cell: Cell) -> str:
    text = text_of(cell)
    if not (isinstance(cell, Label) and text):
        return _text(text)
    return f"`{text}`" if cell.color == "code" and not {"`", "|"} & set(text) else f"**{_text(text)}**"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text_of(text))
