"""The kubelet's command line, parsed as its flag library does."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import EvictionError, Finding
from ..._values.go_flags import Flag, go_boolean, go_integer, scan
from ..._values.quantity import parse_quantity
from .fields import FLAGS, Field, Kind

IGNORE_EVICTION = "--experimental-allocatable-ignore-eviction"
#: Kept under its own name, since it adds to the files' featureGates instead of replacing them.
GATE_FLAG = "--feature-gates"

# Besides the modelled fields: flags that take part in a start-up check, and one that has no field.
_KNOWN = {
    **FLAGS,
    IGNORE_EVICTION: Field(IGNORE_EVICTION, IGNORE_EVICTION, Kind.BOOLEAN),
    **{
        flag: Field(name, flag, kind)
        for name, flag, kind in (
            (GATE_FLAG, GATE_FLAG, Kind.AMOUNTS),
            ("maxPods", "--max-pods", Kind.INTEGER),
            ("podsPerCore", "--pods-per-core", Kind.INTEGER),
            ("failSwapOn", "--fail-swap-on", Kind.BOOLEAN),
            ("systemCgroups", "--system-cgroups", Kind.STRING),
            ("qosReserved", "--qos-reserved", Kind.AMOUNTS),
            ("cpuManagerPolicyOptions", "--cpu-manager-policy-options", Kind.AMOUNTS),
            ("imageMinimumGCAge", "--minimum-image-ttl-duration", Kind.DURATION),
            ("serializeImagePulls", "--serialize-image-pulls", Kind.BOOLEAN),
            ("topologyManagerPolicy", "--topology-manager-policy", Kind.STRING),
            ("topologyManagerScope", "--topology-manager-scope", Kind.STRING),
            ("hairpinMode", "--hairpin-mode", Kind.STRING),
        )
    },
}
# Flags that take no separate value, so that a word after one is a stray argument.
_OTHER_SWITCHES = """
    anonymous-auth authentication-token-webhook contention-profiling cpu-cfs-quota enable-controller-attach-detach
    enable-debugging-handlers enable-server exit-on-lock-contention fail-cgroupv1 make-iptables-util-chains
    protect-kernel-defaults register-node register-schedulable rotate-certificates rotate-server-certificates
    seccomp-default"""
_SWITCHES = {*_OTHER_SWITCHES.split(), *(flag[2:] for flag, spec in _KNOWN.items() if spec.kind is Kind.BOOLEAN)}
_VALUED = {flag[2:] for flag in _KNOWN} - _SWITCHES
# Every real flag with one of these beginnings is in the table, so any other is a misspelling.
_CLOSED_FAMILIES = ("--eviction-", "--enforce-", "--kube-reserved", "--system-reserved", "--image-gc-", "--reserved-")


@dataclass
class CommandLine:
    """What the flags set, by field name, and why the kubelet would refuse them."""

    values: dict[str, Any] = field(default_factory=dict)
    flags: dict[str, str] = field(default_factory=dict)
    has_config_dir: bool = False
    errors: list[Finding] = field(default_factory=list)


def by_name(arguments: Sequence[str]) -> dict[str, list[Flag]]:
    """The occurrences of each flag, such as ``--v``. Words that are no flag are under the empty name."""
    found: dict[str, list[Flag]] = {}
    for flag in scan(arguments, _SWITCHES, _VALUED):
        found.setdefault("--v" if flag.spelling == "-v" else flag.spelling, []).append(flag)
    return found


def parse_flags(arguments: Sequence[str]) -> CommandLine:
    """Read ``--a=b`` and ``--a b``. Flags that have nothing to do with the model are passed over."""
    line = CommandLine()
    for flag in scan(arguments, _SWITCHES, _VALUED):
        try:
            _take(line, flag)
        except EvictionError as error:
            argument = arguments[flag.start]
            line.errors.append(Finding("invalid_flag", f"The argument {argument!r:.120}: {error.message}."))
    return line


def _take(line: CommandLine, flag: Flag) -> None:
    name, value = flag.spelling, flag.value
    if not name and value != "--":
        raise _refusal("the kubelet takes only flags, and a boolean flag takes its value after =")
    if "-" + name in _KNOWN:
        raise _refusal("kubelet flags need two dashes")
    spec = _KNOWN.get(name)
    if spec is None:
        if name == "--config-dir":
            line.has_config_dir = bool(flag.given)
        if name.lower().startswith(_CLOSED_FAMILIES):
            raise _refusal("the kubelet has no such flag")
        return
    if flag.given is None and spec.kind is not Kind.BOOLEAN:
        raise _refusal("it needs a value")
    if spec.kind is Kind.NUMA and not value:
        return  # Unlike the other empty flags, this one leaves the files' value alone.
    line.values[spec.name] = _read(spec, value, line.values.get(spec.name, spec.zero()))
    line.flags[spec.name] = name


def _read(spec: Field, value: str, earlier: Any) -> Any:
    """Parse one occurrence of a flag. Maps and lists add to what earlier occurrences gave."""
    if spec.is_map:
        return {**earlier, **_pairs(value, "<" if spec.kind is Kind.THRESHOLDS else "=")}
    if spec.kind is Kind.LIST:
        return [*earlier, *_items(value)]
    if spec.kind is Kind.NUMA:
        return [*earlier, *map(_numa_reservation, value.split(";"))]
    if spec.kind is Kind.INTEGER:
        number = go_integer(value)
        if number is None or not -(2**31) <= number < 2**31:
            raise _refusal(f"{spec.name} takes a 32-bit whole number with no unit")
        return number
    if spec.kind is Kind.BOOLEAN:
        if go_boolean(value) is None:
            raise _refusal(f"{spec.name} takes true or false")
        return go_boolean(value)
    if not value and spec.name in ("hairpinMode", "topologyManagerPolicy", "topologyManagerScope"):
        raise _refusal("an empty flag, unlike an empty field, does not mean the default")
    if spec.kind is Kind.DURATION:
        parse_duration(value)
    return value


def _pairs(value: str, separator: str) -> dict[str, str]:
    parts = [part.partition(separator) for part in value.split(",") if part]
    for key, found, _value in parts:
        if not found:
            raise _refusal(f"{key!r:.80} must be written as name{separator}value")
    return {key.strip(): item.strip() for key, _separator, item in parts}


def _items(value: str) -> list[str]:
    try:
        return next(csv.reader([value], strict=True))
    except csv.Error as error:
        raise _refusal(f"it is not a comma-separated list ({error})") from error


def _numa_reservation(value: str) -> dict[str, Any]:
    match = re.fullmatch(r"([+-]?[0-9]{1,9}):([^:=,]*=[^:=,]*(?:,[^:=,]*=[^:=,]*)*)", value)
    if match is None:
        raise _refusal("reservedMemory is written as 0:memory=1Gi;1:memory=1Gi")
    limits = {}
    for name, _separator, amount in (limit.partition("=") for limit in match[2].split(",")):
        parse_quantity(amount)
        limits[name] = amount
    return {"numaNode": int(match[1]), "limits": limits}


def _refusal(problem: str) -> EvictionError:
    return EvictionError("invalid_flag", problem)
