"""The settings that are wanted of a kubelet, in which a reservation may name a formula in place of amounts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._values import lenient
from . import defaults, version
from .fields import FIELDS, OPTIONS, RESERVATIONS
from .options import options_of_policy, settings_from_options
from .reservation import FORMULAS, size_reservation
from .values import by_label


@dataclass(frozen=True)
class Wanted:
    #: By KubeletConfiguration field, without the reservations that name a formula.
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: The name of a formula, by the field that it sizes.
    formulas: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_options(cls, params: Mapping[str, Any]) -> Wanted:
        """Read the options of kubelet_eviction. Other keys are passed over."""
        named = {
            option: lenient.known_name(value.strip(), option, FORMULAS)
            for option, spec in OPTIONS.items()
            if spec.name in RESERVATIONS and isinstance(value := params.get(option), str) and value.strip().isalpha()
        }
        settings = settings_from_options({option: value for option, value in params.items() if option not in named})
        return cls(settings, {OPTIONS[option].name: formula for option, formula in named.items()})

    @classmethod
    def of_policy(cls, policy: object, name: str) -> Wanted:
        """Read a mapping that holds only those options."""
        return cls.of_options(options_of_policy(policy, name))

    @property
    def labels(self) -> list[str]:
        """The name of each single setting. A formula stands for its whole field."""
        return sorted([*by_label(self.settings), *self.formulas])

    def for_size(self, capacity: Mapping[str, Any]) -> dict[str, Any]:
        """The fields for one node. A formula takes its size, and its maxPods as ``pods``, from its capacity."""
        settings = dict(self.settings)
        for name, formula in self.formulas.items():
            pods = capacity.get("pods", defaults.of(version.NEWEST, {})["maxPods"])
            settings[name] = size_reservation(capacity, formula, lenient.integer(pods, "capacity[pods]", 1))
        return {name: settings[name] for name in FIELDS if name in settings}
