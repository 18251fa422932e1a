"""Finds a descheduler, and the ConfigMap and key from which it reads its policy."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._k8s import paths
from .._k8s.api import Api, Object
from .._values import releases
from .._values.container_flags import CommandLine, words_of
from .._values.errors import EvictionError
from .._values.releases import Release

_FLAG = "policy-config-file"
_KINDS = {"Deployment": ("apps/v1", "deployments"), "CronJob": ("batch/v1", "cronjobs")}


@dataclass(frozen=True)
class Reader:
    """A workload that runs the descheduler."""

    kind: str
    workload: Object
    container: Object
    config_map: str
    key: str

    @property
    def name(self) -> str:
        return str(self.workload["metadata"]["name"])

    @property
    def path(self) -> str:
        return paths.resource(*_KINDS[self.kind], self.name, namespace=self.workload["metadata"]["namespace"])

    @property
    def hindrance(self) -> str | None:
        """Why it evicts nothing whatever its policy, if so."""
        if self.workload["spec"].get("suspend") or self.workload["spec"].get("replicas") == 0:
            return f"{self.kind} {self.name} is suspended or scaled to zero"
        if CommandLine(self.container, "descheduler", ("dry-run",)).switch("dry-run", False):
            return f"{self.kind} {self.name} runs with --dry-run"
        return None


@dataclass(frozen=True)
class Installation:
    """A policy and all that read it."""

    namespace: str
    config_map: str
    key: str
    readers: list[Reader]

    @property
    def path(self) -> str:
        return paths.resource("v1", "configmaps", self.config_map, namespace=self.namespace)

    @property
    def label(self) -> str:
        return f"{self.key} in ConfigMap {self.namespace}/{self.config_map}"

    def text(self, config_map: Mapping[str, Any]) -> str:
        text: str | None = (config_map.get("data") or {}).get(self.key)
        if text is None:
            raise EvictionError("policy_not_found", f"There is no {self.label}. This module edits an existing policy.")
        return text

    def release(self, stated: object) -> Release | None:
        """The oldest among the readers, since the policy must suit them all."""
        images = [reader.container.get("image") for reader in self.readers] or [None]
        return min(filter(None, (releases.release_of(image, stated) for image in images)), default=None)


def discover(api: Api, namespace: str, name: str | None) -> Installation | None:
    """`name` may be a workload's or a ConfigMap's. Without it, the namespace must have just one policy."""
    readers = [
        reader
        for kind, resource in _KINDS.items()
        for workload in api.items(paths.resource(*resource, namespace=namespace))
        if (reader := _reader(kind, workload))
    ]
    policies = sorted({(each.config_map, each.key) for each in readers if name in (None, each.name, each.config_map)})
    if len(policies) > 1:
        names = ", ".join(reader.name for reader in readers)
        raise EvictionError(
            "ambiguous_descheduler", f"Namespace {namespace} has several deschedulers: {names}. Set `name`."
        )
    if policies:
        sharing = [reader for reader in readers if (reader.config_map, reader.key) == policies[0]]
        return Installation(namespace, *policies[0], sharing)
    unread = Installation(namespace, name, "policy.yaml", []) if name else None
    return unread if unread and api.find(unread.path) else None


def not_found(namespace: str, name: str | None) -> EvictionError:
    return EvictionError(
        "descheduler_not_found",
        f"No Deployment or CronJob {f'{name} ' if name else ''}in namespace {namespace} takes --{_FLAG} from a "
        "ConfigMap. Set `namespace`, or give the ConfigMap's `name`.",
    )


def _reader(kind: str, workload: Object) -> Reader | None:
    spec = workload["spec"].get("jobTemplate", workload)["spec"]["template"]["spec"]
    volumes = {volume["name"]: volume.get("configMap") for volume in spec.get("volumes") or ()}
    for container in spec["containers"]:
        if not any(word.startswith(f"--{_FLAG}") for word in words_of(container)):
            continue
        file = posixpath.normpath(CommandLine(container, "descheduler").value(_FLAG) or "")
        for mount in sorted(container.get("volumeMounts") or (), key=lambda mount: -len(mount["mountPath"])):
            source, inside = (
                volumes.get(mount["name"]),
                posixpath.relpath(posixpath.join("/", file), mount["mountPath"]),
            )
            if source and not inside.startswith(".."):
                inside = posixpath.normpath(posixpath.join(mount.get("subPath", ""), inside))
                key = next((item["key"] for item in source.get("items") or () if item["path"] == inside), inside)
                return Reader(kind, workload, container, source["name"], key)
    return None
