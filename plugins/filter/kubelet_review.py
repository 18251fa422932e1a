"""The kubelet_review filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: kubelet_review
short_description: Judge a KubeletConfiguration as the kubelet would
version_added: 0.1.0
description:
  - Merges a config file, drop-ins and flags as the given kubelet version does, and tells whether that kubelet would
    start, which eviction settings would be in force and where each came from, and what would be allocatable.
  - There is no leniency. V(500MB), or a number where the kubelet wants a string, is an error here as it is there.
  - Text is taken for a whole file and needs its C(apiVersion) and C(kind). A mapping may leave both out.
  - Needs no cluster. What depends on the machine, such as swap or which cgroups exist, is not judged.
positional: version
options:
  _input:
    description:
      - The file of C(--config), as a mapping or as YAML or JSON text. Null means a kubelet with no such file.
      - A C(/configz) response, with its C(kubeletconfig) key, is judged as it stands.
    type: raw
    required: true
  version:
    description: The kubelet's version, 1.29 or newer, such as V(1.34.3) or V(v1.31.4+k3s1). The default is 1.37.
    type: str
  capacity:
    description: A Node, or its C(status.capacity). Checks that need a resource it lacks are left out.
    type: dict
  dropins:
    description:
      - The files of C(--config-dir), each a mapping or text.
      - A list applies in its own order. A mapping from file name to content applies in the kubelet's order, and
        only names that end in C(.conf) count.
    type: raw
  flags:
    description: The command line after the program's name, as a list or one string. Unrelated flags are passed over.
    type: raw
"""

EXAMPLES = r"""
- name: Review a configuration before it ships
  ansible.builtin.assert:
    that:
      - review.starts
      - review.effective.evictionHard['nodefs.available'] == '10%'
      - review.sources.evictionHard['memory.available'] == 'drop-in 50-memory.conf'
      - review.allocatable.memory == '6668Mi' | headroom.eviction.quantity
    fail_msg: "{{ review.errors }}"
  vars:
    config:
      kubeReserved: {memory: 1Gi}
    dropins:
      50-memory.conf:
        evictionHard: {memory.available: 500Mi}
    review: >-
      {{ config | headroom.eviction.kubelet_review(version='1.34.3', capacity={'memory': '8Gi'}, dropins=dropins) }}
"""

RETURN = r"""
_value:
  description: The verdict.
  type: dict
  contains:
    starts:
      description: Whether the kubelet would stay up.
      type: bool
    errors:
      description: Why it would not, each with a C(code) and a C(message).
      type: list
      elements: dict
    warnings:
      description: What it accepts but is probably not meant, each with a C(code) and a C(message).
      type: list
      elements: dict
    effective:
      description: The eviction and reservation fields as C(/configz) would show them, so without the empty ones.
      type: dict
    settings:
      description: Every modelled field, including image GC and cgroup settings, and including the empty ones.
      type: dict
    sources:
      description: By field, and by key within a mapping, C(default), C(file), C(drop-in NAME) or C(flag --NAME).
      type: dict
    allocatable:
      description:
        - Integers, rounded up. C(cpu) is in millicores, C(memory) and C(ephemeral-storage) in bytes.
        - Has only the resources of O(capacity), and none if the kubelet would not start.
      type: dict
"""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..plugin_utils._filters import filter_errors, node_capacity
from ..plugin_utils._kubelet.model.review import Inputs, review, review_configz
from ..plugin_utils._kubelet.model.version import NEWEST
from ..plugin_utils._values import lenient
from ..plugin_utils._values.errors import EvictionError, Finding
from ..plugin_utils._yaml.reader import DocumentTooLarge, load_document, plain_document, whole_file


def kubelet_review(
    config: object, version: object = None, capacity: object = None, dropins: object = None, flags: object = None
) -> dict[str, Any]:
    with filter_errors():
        release = f"1.{NEWEST}" if version is None else lenient.text(version, "version")
        files = _Files()
        main = None if config is None else files.read(config, "The config file", is_dropin=False)
        if main and isinstance(main.get("kubeletconfig"), dict):
            if dropins or flags:
                raise lenient.invalid("config", "kubeletconfig", "is already merged, so it takes no dropins or flags")
            return review_configz(release, main, node_capacity(capacity)).as_dict()
        verdict = review(Inputs(release, main, files.dropins(dropins), _arguments(flags)), node_capacity(capacity))
    if files.errors:
        verdict = replace(verdict, errors=files.errors, warnings=[], splits={})
    return replace(verdict, warnings=[*verdict.warnings, *files.warnings]).as_dict()


class _Files:
    """Reads the documents. One that the kubelet could not parse is part of the verdict, not a failure."""

    def __init__(self) -> None:
        self.errors: list[Finding] = []
        self.warnings: list[Finding] = []

    def read(self, content: object, name: str, is_dropin: bool) -> dict[str, Any]:
        if isinstance(content, Mapping):
            return plain_document(content, name)
        if not isinstance(content, (str, bytes)):
            raise lenient.invalid(name, content, "must be a mapping, or YAML or JSON text")
        try:
            return whole_file(load_document(content, name, unique_keys=is_dropin))
        except DocumentTooLarge:
            raise
        except EvictionError as error:
            self.errors.append(Finding(error.code, error.message))
            return {}

    def dropins(self, given: object) -> list[tuple[str, dict[str, Any]]]:
        if lenient.is_blank(given):
            return []
        if isinstance(given, Mapping):
            # The kubelet walks the directory, so a folder's files come at the folder's own place in the order.
            named = [(name, given[name]) for name in sorted(given, key=lambda name: str(name).split("/"))]
            for name in (name for name, _document in named if not str(name).endswith(".conf")):
                self.warnings.append(Finding("ignored_setting", f"{name} is not read: a drop-in must end in .conf."))
            named = [(str(name), content) for name, content in named if str(name).endswith(".conf")]
        elif isinstance(given, (list, tuple)):
            named = [(f"dropins[{index}]", content) for index, content in enumerate(given)]
        else:
            raise lenient.invalid(
                "dropins", given, "must be a list of documents, or a mapping from file name to document"
            )
        return [(name, self.read(content, f"The drop-in {name}", is_dropin=True)) for name, content in named]


def _arguments(flags: object) -> list[str]:
    if isinstance(flags, (list, tuple)):
        return [str(flag) for flag in flags]
    try:
        return [] if flags is None else shlex.split(lenient.text(flags, "flags").replace("\\\n", " "))
    except ValueError as error:
        raise lenient.invalid("flags", "the text", f"cannot be split into arguments: {error}") from error


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"kubelet_review": kubelet_review}
