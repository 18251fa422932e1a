"""The rules as a file for Prometheus, and as a PrometheusRule for its operator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from .._values.errors import EvictionError
from .model.recording import Rule

NAME, RESOURCE = "headroom-eviction", "prometheusrule.yml"
_MARK = "Written by the playbook headroom.eviction.alerts."
_HEADER = f"# {_MARK} Run it again after a policy has changed.\n---\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def rule_files(rules: Sequence[Rule], namespace: str, labels: Mapping[str, str]) -> dict[str, str]:
    """The rules of one group run in their order, so no alert waits a round for what it is worked out from."""
    spec = {"groups": [{"name": NAME, "rules": list(rules)}]}
    resource = {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": NAME, "namespace": namespace, "labels": dict(labels)},
        "spec": spec,
    }
    documents = {"rules.yml": spec, RESOURCE: resource}
    return {
        name: _HEADER + yaml.dump(each, Dumper=_Dumper, sort_keys=False, width=1000) for name, each in documents.items()
    }


def require_ours(path: Path) -> None:
    """Many people keep a rules.yml of their own."""
    try:
        is_foreign = path.is_file() and _MARK.encode() not in path.read_bytes()
    except OSError as error:
        raise EvictionError("report_not_written", f"{path} cannot be read: {error.strerror}.") from error
    if is_foreign:
        message = f"{path} was not written by this playbook, and stays. Choose another alerts_report_dir."
        raise EvictionError("report_not_written", message)
