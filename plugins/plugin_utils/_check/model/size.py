"""A host's size and version as people write them in an inventory, in one canonical form."""

from __future__ import annotations

from ..._kubelet.model.version import minor_of
from ..._values import lenient
from ..._values.errors import EvictionError
from ..._values.quantity import format_bytes, parse_quantity

_KEYS = ("cpu", "memory", "ephemeral-storage", "pods")


def size_of(value: object, name: str) -> dict[str, str]:
    """Read a Node's ``status.capacity``, without the devices and unused huge pages that no verdict depends on."""
    size: dict[str, str] = {}
    for written, amount in lenient.mapping(value, name).items():
        if "/" in written or written.startswith("attachable-volumes-"):
            continue
        pages = written.lower().startswith("hugepages-")
        key = f"hugepages-{written.partition('-')[2]}" if pages else lenient.known_name(written, name, _KEYS)
        where = f"{name}[{key}]"
        if key == "cpu":
            millicores = int(parse_quantity(lenient.cpu(amount, where)) * 1000)
            canonical = f"{millicores}m" if millicores % 1000 else str(millicores // 1000)
        elif key == "pods":
            canonical = str(lenient.integer(amount, where, 1))
        else:
            canonical = format_bytes(lenient.byte_count(amount, where))
        if parse_quantity(canonical):
            size[key] = canonical
        elif key in ("cpu", "memory"):
            raise lenient.invalid(where, amount, "is no size of a node; write what the node has")
    return size


def release_of(value: object, name: str) -> str | None:
    """The minor release, as nothing that is judged differs between its patches."""
    if lenient.is_blank(value):
        return None
    written = lenient.text(value, name)
    try:
        return f"1.{minor_of(written)}"
    except EvictionError as error:
        raise EvictionError(error.code, f"{name}: {error.message}") from None
