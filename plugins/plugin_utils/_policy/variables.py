"""The variables of one host, as a task of the play would see them."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleError

from .._action import plain
from .._values import lenient
from .._values.errors import EvictionError
from .names import role_variables

#: What JSON text holds wherever a value in it could be a template.
_TEMPLATE = re.compile(r"\{[{%#]|#jinja2")
#: The default of each role's variable for the Node, which would otherwise start the templar once for every host.
_OWN_NAME = "{{ inventory_hostname }}"


class HostVariables:
    """Values are templated when they are read, so a variable of others that cannot be templated does no harm."""

    def __init__(self, name: str, variables: Mapping[str, Any], templar: Any) -> None:
        self.name = name
        self.variables = variables
        self._task_templar = templar

    @cached_property
    def _templar(self) -> Any:
        return self._task_templar.copy_with_new_env(available_variables=self.variables)

    @cached_property
    def foreign(self) -> list[str]:
        """The names that belong to something else, however much they look like ours."""
        return lenient.string_list(self.get("eviction_foreign"), "eviction_foreign")

    def changed(
        self, defaults: Mapping[str, Any], overrides: Mapping[str, Any] | None = None, name: str = ""
    ) -> HostVariables:
        """The same variables between `defaults` and `overrides`, for this host or for one of another name."""
        return HostVariables(name or self.name, {**defaults, **self.variables, **(overrides or {})}, self._task_templar)

    def of_other(self, name: str) -> HostVariables:
        """Those of a host of the inventory that need not be in the play."""
        return HostVariables(name, self.variables["hostvars"].raw_get(name), self._task_templar)

    def raw(self, name: str) -> Any:
        """A variable as it is stored, or None. This suits registered results, which hold no templates."""
        return self.variables.get(name)

    def reading(self) -> Mapping[str, Any]:
        """What a report's task has read on the host. That task may also have failed before its action ran."""
        result = self.raw("_eviction_read") or {}
        found: Mapping[str, Any] = result.get("reading") or {}
        return {"failed": True, "code": "ansible_error", "msg": result.get("msg")} if result.get("failed") else found

    def get(self, name: str, default: Any = None) -> Any:
        """A variable's value in built-in types, or `default` if it is undefined or `omit`."""
        return self.render({name: self.variables[name]}).get(name, default) if name in self.variables else default

    def options(self, role: str, but: Collection[str] = (), only: Collection[str] | None = None) -> dict[str, Any]:
        """A role's variables without their prefix, but for those that are undefined, `omit`, foreign or not wanted."""
        names = (name for name in role_variables(role) if name in self.variables and name not in self.foreign)
        options = {name: name.removeprefix(f"{role}_") for name in names}
        wanted = {*(options.values() if only is None else only)} - {*but}
        stored = {name: self.variables[name] for name, option in options.items() if option in wanted}
        return {options[name]: value for name, value in self.render(stored).items()}

    def render(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Template each value of a mapping for this host. One that holds no template is spared the templar's cost."""
        rendered: dict[str, Any] = {}
        for name, value in stored.items():
            try:
                written = plain({name: value})
                if written[name] == _OWN_NAME and "inventory_hostname" in self.variables:
                    written[name] = self.name
                is_literal = not _TEMPLATE.search(json.dumps(written))
                rendered |= written if is_literal else plain(self._templar.template({name: value}))
            except AnsibleError as error:
                message = f"{name} cannot be templated: {error}. Correct it where it is defined."
                raise EvictionError("invalid_value", message) from None
        kept: dict[str, Any] = _without(rendered, self.variables.get("omit"))
        return kept


def _without(value: Any, omit: object) -> Any:
    """Before ansible-core 2.19, `omit` is a text that the caller of the templar has to remove."""
    if not isinstance(omit, str):
        return value
    if isinstance(value, dict):
        return {key: _without(item, omit) for key, item in value.items() if item != omit}
    return [_without(item, omit) for item in value if item != omit] if isinstance(value, list) else value
