"""The quantity filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: quantity
short_description: Turn a Kubernetes quantity into a number
version_added: 0.1.0
description:
  - Reads a quantity with the grammar of Kubernetes, so what a cluster would refuse, such as V(500MB), is refused here.
  - Needs no cluster.
positional: unit
options:
  _input:
    description: A quantity such as V(500Mi), V(1.5G), V(250m) or V(1e3).
    type: raw
    required: true
  unit:
    description: The suffix to count in, such as V(Mi), or V(m) for millicores. Without it, bytes or cores.
    type: str
"""

EXAMPLES = r"""
- name: Do arithmetic on quantities
  ansible.builtin.assert:
    that:
      - "'1Gi' | headroom.eviction.quantity == 1073741824"
      - "'250m' | headroom.eviction.quantity == 0.25"
      - "'1.5Gi' | headroom.eviction.quantity('Mi') == 1536"
"""

RETURN = r"""
_value:
  description: An integer if the amount is whole, otherwise a float.
  type: raw
"""

from collections.abc import Callable

from ..plugin_utils._filters import filter_errors
from ..plugin_utils._values import lenient
from ..plugin_utils._values.quantity import BINARY_SUFFIXES, parse_quantity

_UNITS = (*BINARY_SUFFIXES, *"numkMGTPE")


def quantity(value: object, unit: str = "") -> int | float:
    with filter_errors():
        if unit and unit not in _UNITS:
            raise lenient.invalid("unit", unit, f"is not one of {', '.join(_UNITS)}")
        amount = parse_quantity(value) / parse_quantity(f"1{unit or ''}")
    return int(amount) if amount.denominator == 1 or abs(amount) > 2**53 else float(amount)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"quantity": quantity}
