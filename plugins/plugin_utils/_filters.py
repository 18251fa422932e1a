"""What the filter plugins share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ansible.errors import AnsibleFilterError

from ._kubelet.model.allocatable import RESOURCES
from ._values import lenient
from ._values.errors import EvictionError


@contextmanager
def filter_errors() -> Iterator[None]:
    """Turn the collection's error into Ansible's, with its code in the text."""
    try:
        yield
    except EvictionError as error:
        raise AnsibleFilterError(f"{error.message} [{error.code}]") from None


def node_capacity(value: object) -> Mapping[str, Any]:
    """Accept a Node's ``status.capacity``, or the whole Node."""
    given = lenient.mapping(value, "capacity")
    if "status" in given:
        given = lenient.mapping(lenient.mapping(given["status"], "status").get("capacity"), "capacity")
    if given and given.keys().isdisjoint(RESOURCES):
        raise lenient.invalid("capacity", list(given), f"has none of {', '.join(RESOURCES)}")
    return given


def optional_text(value: object, option: str) -> str | None:
    """A blank value counts as not given, since templates before ansible-core 2.19 make one of none."""
    return None if lenient.is_blank(value) else lenient.text(value, option)
