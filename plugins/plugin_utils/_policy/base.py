"""Read what a pool has without the policy: its kubelets' configuration, the platform's own documents, or both."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .._values import lenient
from .._values.errors import EvictionError
from .._yaml.reader import plain_document
from .document import from_text, read_base
from .model.platforms.base import Platform
from .model.platforms.pool import Base


def read_pool_base(value: object, platform: Platform) -> Base:
    """Take a mapping, text with one or several documents, a List as kubectl prints it, or a list of those."""
    documents = list(_documents(value))
    others = [each for each in documents if not platform.recognises(each)]
    configs = [read_base(each) for each in others]
    if len(configs) > 1:
        raise EvictionError("invalid_value", f"base has {len(configs)} KubeletConfigurations. Give only one.")
    return Base(
        config=configs[0] if configs else {},
        is_running=any("kubeletconfig" in each for each in others),
        documents=[each for each in documents if platform.recognises(each)],
        is_given=not lenient.is_blank(value),
    )


def _documents(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, str):
        yield from _documents([from_text(part, "base") for part in re.split(r"(?m)^(?=---\s)", value)])
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _documents(item)
    elif isinstance(value, Mapping):
        if str(value.get("kind")).endswith("List"):
            yield from _documents(value.get("items"))
        elif value:
            yield plain_document(value, "base")
    elif value is not None:
        raise lenient.invalid("base", value, "must be a mapping, YAML or JSON text, or a list of those")
