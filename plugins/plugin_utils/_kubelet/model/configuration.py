"""A kubelet's whole configuration, value by value, and where two of them differ.

The eviction settings are left out: `review` knows them to the letter.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import EvictionError
from ..._values.quantity import parse_quantity
from . import defaults, schema
from .fields import OPTIONS
from .flags import GATE_FLAG, by_name, parse_flags
from .merge import merge
from .review import Inputs
from .version import VERSIONED_DROPINS, minor_of

_LEFT_OUT = {"apiVersion", "kind", *(field.name for field in OPTIONS.values())}
#: The flags whose field is not their own name in camel case.
_FIELD_OF_FLAG = {
    "--anonymous-auth": "authentication.anonymous.enabled",
    "--authentication-token-webhook": "authentication.webhook.enabled",
    "--authentication-token-webhook-cache-ttl": "authentication.webhook.cacheTTL",
    "--authorization-mode": "authorization.mode",
    "--authorization-webhook-cache-authorized-ttl": "authorization.webhook.cacheAuthorizedTTL",
    "--authorization-webhook-cache-unauthorized-ttl": "authorization.webhook.cacheUnauthorizedTTL",
    "--client-ca-file": "authentication.x509.clientCAFile",
    "--contention-profiling": "enableContentionProfiling",
    "--event-qps": "eventRecordQPS",
    "--kube-api-content-type": "contentType",
    "--log-flush-frequency": "logging.flushFrequency",
    "--log-json-info-buffer-size": "logging.options.json.infoBufferSize",
    "--log-json-split-stream": "logging.options.json.splitStream",
    "--log-text-info-buffer-size": "logging.options.text.infoBufferSize",
    "--log-text-split-stream": "logging.options.text.splitStream",
    "--logging-format": "logging.format",
    "--manifest-url": "staticPodURL",
    "--manifest-url-header": "staticPodURLHeader",
    "--minimum-image-ttl-duration": "imageMinimumGCAge",
    "--pod-manifest-path": "staticPodPath",
    "--pod-max-pids": "podPidsLimit",
    "--registry-qps": "registryPullQPS",
    "--reserved-cpus": "reservedSystemCPUs",
    "--rotate-server-certificates": "serverTLSBootstrap",
    "--v": "logging.verbosity",
    "--vmodule": "logging.vmodule",
    "--volume-stats-agg-period": "volumeStatsAggPeriod",
}
#: The kubelet makes these absolute, from the folder of its config file.
_PATHS = ("Path", "File", "Dir", "resolvConf")


@dataclass(frozen=True)
class Configuration:
    """Values by their dotted path. Those that a flag sets are only named: command lines are compared on their own."""

    written: dict[str, Any]
    defaults: dict[str, Any]
    flagged: set[str]

    def value(self, path: str) -> Any:
        return _meaning(path, self.written.get(path, self.defaults.get(path)))

    def is_flagged(self, path: str) -> bool:
        return path in self.flagged or path.partition(".")[0] in self.flagged


def configuration(inputs: Inputs) -> Configuration:
    minor, line = minor_of(inputs.version), parse_flags(inputs.flags)
    flagged = {
        _FIELD_OF_FLAG.get(flag) or schema.field_named(flag.replace("-", "")) or "" for flag in by_name(inputs.flags)
    }
    flagged = flagged - {"featureGates"} | {f"featureGates.{gate}" for gate in line.values.get(GATE_FLAG, ())}
    merged = merge(minor, inputs.config, inputs.dropins, parse_flags([]))
    documents = (inputs.config or {}, *(document for _name, document in inputs.dropins))
    # A kubelet that is newer than the model may know these.
    unknown = {key: value for each in documents for key, value in each.items() if not schema.field_named(key)}
    # Older kubelets do not fill in defaults again after the drop-ins, so an empty value there stays.
    final = {path for _name, each in inputs.dropins if minor < VERSIONED_DROPINS for path, _value in _leaves(each)}
    written = {
        path: value
        for path, value in _leaves({**unknown, **merged.values})
        if _meaning(path, value) is not None or (value is not None and (path in final or defaults.keeps_zero(path)))
    }
    return Configuration(written, defaults.of(minor, inputs.config), flagged)


def differing(old: Configuration, new: Configuration) -> list[str]:
    """The fields in which two sets of files differ. One that neither kubelet reads does not count."""
    paths = [path for path in (*new.written, *old.written, *new.defaults) if schema.field_named(path.partition(".")[0])]
    return _fields([path for path in paths if not new.is_flagged(path) and old.value(path) != new.value(path)])


def differing_from_configz(configz: Mapping[str, Any], new: Configuration) -> list[str]:
    """The fields in which the files differ from what a kubelet reports, which is without most empty values."""
    running = dict(_leaves(configz))
    known = [path for path in new.written if schema.field_named(path.partition(".")[0])]
    return _fields([path for path in (*known, *running) if not _agrees(path, running.get(path), new)])


def _agrees(path: str, running: Any, new: Configuration) -> bool:
    if new.is_flagged(path) or _meaning(path, running) == new.value(path):
        return True
    if path not in new.written:
        return running is None or defaults.may_be_derived(path, running)
    written = new.written[path]
    if path.startswith("staticPodURLHeader."):  # /configz masks their values.
        return running is not None
    is_relative = path.endswith(_PATHS) and isinstance(written, str) and not written.startswith("/")
    return is_relative and bool(written) and str(running).endswith("/" + written.lstrip("./"))


def _fields(paths: Sequence[str]) -> list[str]:
    return [name for name in dict.fromkeys(path.partition(".")[0] for path in paths) if name not in _LEFT_OUT]


def _leaves(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _meaning(path: str, value: Any) -> Any:
    """A value apart from its spelling; None for an empty one. A feature gate that is off differs from none."""
    if isinstance(value, Mapping):
        return {key: meant for key, item in value.items() if (meant := _meaning(path, item)) is not None} or None
    if isinstance(value, list):
        return [_meaning(path, item) for item in value] or None
    if path.startswith("featureGates."):
        return json.dumps(value) if value is not None else None
    if path == "logging.flushFrequency" and isinstance(value, int):
        value = f"{value}ns"
    if path == "podPidsLimit" and isinstance(value, int):
        return max(value, -1) or None
    if isinstance(value, str) and value[:1].isdigit():
        for parse in (parse_duration, parse_quantity):
            try:
                return parse(value) or None
            except EvictionError:
                continue
    return value or None
