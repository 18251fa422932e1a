"""The table of the reports that are no Document yet."""

from __future__ import annotations

from .._document.model.document import Row, Table
from .._document.terminal import _table


def columns(head: list[str], rows: list[list[str]]) -> list[str]:
    return list(_table(Table(head, [Row(row) for row in rows]))) if rows else []
