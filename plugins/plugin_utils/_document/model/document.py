"""What every report is before it takes a form. All its text is plain: each renderer escapes it, and cuts none."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..._values.listing import count, some
from .findings import Group

Form = Literal["terminal", "json", "junit", "markdown", "html"]
#: `code` is no colour, but the typeface for a name that a program reads.
Color = Literal["blue", "red", "amber", "green", "purple", "teal", "pink", "brown", "grey", "code"]

_STATUS_COLORS: dict[str, Color] = {
    **dict.fromkeys(("error", "failed"), "red"),
    **dict.fromkeys(("warning", "unjudged", "not judged"), "amber"),
    **dict.fromkeys(("ok", "passed"), "green"),
}
# Terminal escapes, direction overrides, and whatever XML 1.0 or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MOST_MESSAGES = 12


class Label(NamedTuple):
    """A word that stands out, such as a status, a cause or a code."""

    text: str
    color: Color = "code"


class Span(NamedTuple):
    """A part of a bar, in shares of the whole. One without width is a mark. `title` is shown under the pointer."""

    start: float
    width: float
    color: Color = "blue"
    height: float = 1
    title: str = ""


class Bar(NamedTuple):
    """Only a page draws it. The other forms have its text."""

    spans: Sequence[Span]
    text: str = ""


class Axis(NamedTuple):
    """The head of a column of bars, with its ticks spread evenly from edge to edge."""

    ticks: Sequence[str]
    text: str = ""


Cell = str | Label | Bar | Axis


class Text(NamedTuple):
    """A paragraph. On a page, each of `links` leads to the row that has it as its anchor."""

    text: str
    label: Label | None = None
    dim: bool = False
    links: Sequence[str] = ()


class Code(NamedTuple):
    """Lines that keep their layout, such as YAML."""

    lines: Sequence[str]


class Legend(NamedTuple):
    """What the colours of the bars stand for. Only a page has it."""

    labels: Sequence[Label]


class Row(NamedTuple):
    """On a page a row opens to show its `details`, and the filter matches its cells and `keywords`."""

    cells: Sequence[Cell]
    details: Sequence[Section] = ()
    is_open: bool = False
    anchor: str = ""
    keywords: Sequence[str] = ()


class Table(NamedTuple):
    """`head` may be empty. A terminal shows the first `most` rows, and counts the rest."""

    head: Sequence[Cell]
    rows: Sequence[Row]
    most: int = 20


class Findings(NamedTuple):
    """`noun` is what their names stand for."""

    groups: Sequence[Group]
    noun: str = "node"

    def as_table(self) -> Table:
        return Table((), [_finding_row(group, self.noun) for group in self.groups])


Block = Text | Code | Legend | Table | Findings


class Section(NamedTuple):
    """One with nothing in it is left out. Among a row's details, those that are `narrow` stand side by side."""

    title: str
    blocks: Sequence[Block]
    forms: Sequence[Form] = ("terminal", "markdown", "html")
    narrow: bool = False

    @property
    def filled(self) -> list[Block]:
        """Its blocks, but for a table without rows and the like."""
        return [block for block in self.blocks if (block.rows if isinstance(block, Table) else block[0])]


class Case(NamedTuple):
    """A test case of JUnit. `code` and `message` say why it did not pass."""

    subject: str
    name: str
    outcome: Literal["passed", "failure", "error", "skipped"] = "passed"
    code: str = ""
    message: str = ""
    output: str = ""
    seconds: float = 0


class File(NamedTuple):
    """A file of the report directory."""

    name: str
    text: str
    #: If so, the file that it replaces on eviction_report_host is backed up.
    may_be_edited: bool = False
    #: If so, a program watches its path, and an AWX job does not put it into a folder of its own.
    is_watched: bool = False


class Document(NamedTuple):
    """`name` is the playbook's and the files'. `headline` has no full stop, and `notes` are whole sentences."""

    name: str
    headline: str
    sections: Sequence[Section] = ()
    notes: Sequence[str] = ()
    cluster: str = ""
    #: The forms that are written to files.
    forms: Sequence[Form] = ("json", "html")
    #: The content of the JSON file.
    data: Mapping[str, Any] = {}
    #: AWX's artifact, which has to stay small at any size of fleet.
    summary: Mapping[str, Any] = {}
    cases: Sequence[Case] = ()
    files: Sequence[File] = ()
    #: When it was made, as in 2026-01-01T00:00:00Z. Delivery fills it in if it is empty.
    generated: str = ""

    def sections_for(self, form: Form) -> list[Section]:
        return [section for section in self.sections if form in section.forms and section.filled]


def status(word: str) -> Label:
    """A status or a severity in its colour."""
    return Label(word, _STATUS_COLORS.get(word, "grey"))


def text_of(cell: Cell) -> str:
    """A cell as one line of text."""
    return " ".join((cell if isinstance(cell, str) else cell.text).split())


def printable(text: str) -> str:
    """Replace the characters with which a name or message could corrupt a terminal or a file."""
    return _UNPRINTABLE.sub("\ufffd", text)


def _finding_row(group: Group, noun: str) -> Row:
    names, messages = group["nodes"], group["messages"]
    where = some(names) if len(names) == 1 else count(len(names), noun) if names else "the cluster"
    said = [Text(each["message"], links=each["nodes"]) for each in messages[:_MOST_MESSAGES]]
    if rest := messages[_MOST_MESSAGES:]:
        said.append(Text(f"The JSON file has {count(len(rest), 'more message')}.", dim=True))
    details = [Section("", said)] if len(names) > 1 or messages[1:] else []
    return Row(
        [status(group["severity"]), Label(group["code"]), where, messages[0]["message"]], details, keywords=names
    )
