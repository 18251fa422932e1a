"""The variables that say how carefully a host is rolled out. Each may differ between hosts."""

from __future__ import annotations

from dataclasses import dataclass

from .._policy.variables import HostVariables
from .._values import lenient
from .._values.errors import EvictionError
from .model.trouble import KINDS


@dataclass(frozen=True)
class Care:
    """`zone_label` is None where the default holds."""

    zone_label: str | None
    soak: float
    ignored: list[str]
    drain: str
    rollback: bool

    @classmethod
    def of(cls, host: HostVariables) -> Care:
        def given(name: str, default: object) -> tuple[object, str]:
            value = host.get(name)
            return default if lenient.is_blank(value) else value, name

        try:
            soak = lenient.seconds(*given("eviction_soak", 0))
            if soak < 0:
                raise lenient.invalid("eviction_soak", host.get("eviction_soak"), "must not be negative")
            drain, name = given("eviction_drain", "never")
            return cls(
                zone_label=lenient.text(*given("eviction_zone_label", "")) or None,
                soak=soak,
                ignored=lenient.codes(*given("eviction_soak_ignore", []), KINDS),
                drain=lenient.choice("never" if drain is False else drain, name, ("never", "when_needed", "always")),
                rollback=lenient.boolean(*given("eviction_rollback", False)),
            )
        except EvictionError as error:
            raise EvictionError(error.code, f"{host.name}: {error.message}") from None
