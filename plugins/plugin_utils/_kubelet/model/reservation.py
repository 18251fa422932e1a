"""What the managed Kubernetes services reserve for their daemons on a node of a given size."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from ..._values.errors import EvictionError
from ..._values.quantity import MEBIBYTE
from .allocatable import read_capacity

FORMULAS = ("gke", "eks", "aks", "openshift")

_GI = 2**30
# A tier is a size, in cores or GiB (None for all the rest), and the percentage of it that is reserved.
_Tiers = Sequence[tuple[Any, str]]
_GKE_CPU: _Tiers = ((1, "6"), (1, "1"), (2, "0.5"), (None, "0.25"))
_AKS_CPU: _Tiers = ((1, "6"), (1, "4"), (2, "2"), (None, "1"))
_OPENSHIFT_CPU: _Tiers = ((1, "6"), (None, "1.2"))
_GKE_MEMORY: _Tiers = ((4, "25"), (4, "20"), (8, "10"), (112, "6"), (None, "2"))


def size_reservation(capacity: Mapping[str, Any], formula: str, max_pods: int) -> dict[str, str]:
    """Return a mapping fit for kubeReserved or systemReserved."""
    amounts = read_capacity(capacity)
    if not amounts.get("cpu") or not amounts.get("memory"):
        raise EvictionError(
            "invalid_capacity", "The capacity must give cpu and memory, as a Node's status.capacity does."
        )
    cores, gibibytes = amounts["cpu"], amounts["memory"] / _GI
    if formula == "openshift":
        return {"cpu": f"{max(500, _millicores(cores, _OPENSHIFT_CPU))}m", "memory": f"{_openshift_gi(gibibytes)}Gi"}
    if formula == "aks":
        memory = min(20 * max_pods + 50, int(amounts["memory"] / MEBIBYTE / 4))
        return {"cpu": f"{_millicores(cores, _AKS_CPU)}m", "memory": f"{memory}Mi"}
    cpu = f"{_millicores(cores, _GKE_CPU)}m"
    if formula == "eks":
        return {"cpu": cpu, "memory": f"{255 + 11 * max_pods}Mi", "ephemeral-storage": "1Gi"}
    reserved = {"cpu": cpu, "memory": f"{255 if gibibytes < 1 else int(_tiered(gibibytes, _GKE_MEMORY) * 1024)}Mi"}
    if disk := amounts.get("ephemeral-storage"):
        reserved["ephemeral-storage"] = f"{min(disk / 2, disk * 35 / 100 + 6 * _GI, Fraction(100 * _GI)) // MEBIBYTE}Mi"
    return reserved


def _tiered(amount: Fraction, tiers: _Tiers) -> Fraction:
    reserved = Fraction(0)
    for size, percent in tiers:
        part = amount if size is None else min(amount, Fraction(size))
        reserved += part * Fraction(percent) / 100
        amount -= part
    return reserved


def _millicores(cores: Fraction, tiers: _Tiers) -> int:
    return int(_tiered(cores, tiers) * 1000)


def _openshift_gi(gibibytes: Fraction) -> int:
    if gibibytes > 128:
        exact = Fraction("7.72") + (gibibytes - 120) * 2 / 100
    else:
        exact = 1 + max(gibibytes - 8, Fraction(0)) * 6 / 100
    return math.floor(exact + Fraction(1, 2))
