"""The type of every KubeletConfiguration field: a value of another type stops the kubelet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import EvictionError
from ..._values.quantity import parse_quantity

API_VERSION = "kubelet.config.k8s.io/v1beta1"
KIND = "KubeletConfiguration"

# "name@33" is a field that kubelets know from 1.33 on; older ones ignore it.
_NAMES_BY_TYPE = {
    "boolean": """
        enableServer rotateCertificates serverTLSBootstrap enableDebuggingHandlers enableContentionProfiling
        cgroupsPerQOS singleProcessOOMKill@32 runOnce cpuCFSQuota serializeImagePulls mergeDefaultEvictionSettings@33
        enableControllerAttachDetach protectKernelDefaults makeIPTablesUtilChains failSwapOn kernelMemcgNotification
        enableSystemLogHandler enableSystemLogQuery enableProfilingHandler enableDebugFlagsHandler seccompDefault
        registerNode localStorageCapacityIsolation failCgroupV1@31""",
    "int32": """
        port readOnlyPort registryPullQPS registryBurst eventRecordQPS eventBurst healthzPort oomScoreAdj
        nodeLeaseDurationSeconds imageGCHighThresholdPercent imageGCLowThresholdPercent maxPods nodeStatusMaxImages
        kubeAPIQPS kubeAPIBurst maxParallelImagePulls evictionMaxPodGracePeriod podsPerCore iptablesMasqueradeBit
        iptablesDropBit containerLogMaxFiles containerLogMaxWorkers@30""",
    "int64": "podPidsLimit maxOpenFiles",
    "number": "memoryThrottlingFactor",
    "string": """
        apiVersion kind staticPodPath podLogsDir@30 staticPodURL address tlsCertFile tlsPrivateKeyFile tlsMinVersion
        imagePullCredentialsVerificationPolicy@33 healthzBindAddress clusterDomain kubeletCgroups systemCgroups
        cgroupRoot cgroupDriver cpuManagerPolicy memoryManagerPolicy topologyManagerPolicy topologyManagerScope
        hairpinMode podCIDR resolvConf contentType containerLogMaxSize configMapAndSecretChangeDetectionStrategy
        reservedSystemCPUs showHiddenMetricsForVersion systemReservedCgroup kubeReservedCgroup volumePluginDir
        providerID memoryReservationPolicy@36 containerRuntimeEndpoint imageServiceEndpoint""",
    "duration": """
        syncFrequency fileCheckFrequency httpCheckFrequency streamingConnectionIdleTimeout nodeStatusUpdateFrequency
        nodeStatusReportFrequency imageMinimumGCAge imageMaximumGCAge volumeStatsAggPeriod cpuManagerReconcilePeriod
        runtimeRequestTimeout cpuCFSQuotaPeriod evictionPressureTransitionPeriod containerLogMonitorInterval@30
        shutdownGracePeriod shutdownGracePeriodCriticalPods""",
    "strings": """
        tlsCipherSuites preloadedImagesVerificationAllowlist@33 clusterDNS enforceNodeAllocatable
        allowedUnsafeSysctls""",
    "string map": """
        cpuManagerPolicyOptions topologyManagerPolicyOptions qosReserved evictionHard evictionSoft
        evictionSoftGracePeriod evictionMinimumReclaim systemReserved kubeReserved defaultPodSysctls@37""",
    "boolean map": "featureGates",
    "reservations": "reservedMemory",
    "list": "shutdownGracePeriodByPodPriority registerWithTaints tlsCurvePreferences@36",
    "object": """
        staticPodURLHeader authentication authorization memorySwap logging tracing crashLoopBackOff@32
        userNamespaces@33""",
}
_SCHEMA = {
    entry.partition("@")[0]: (type_name, int(entry.partition("@")[2] or 0))
    for type_name, names in _NAMES_BY_TYPE.items()
    for entry in names.split()
}
_BY_LOWER_CASE = {name.lower(): name for name in _SCHEMA}
# Held by reference, so null is "not set"; every other duration refuses null.
_OPTIONAL_DURATIONS = ("cpuCFSQuotaPeriod", "containerLogMonitorInterval")


def field_named(key: str) -> str | None:
    """Return the field that a key spells in any letter case, in any release."""
    return _BY_LOWER_CASE.get(key.lower())


def first_release(name: str) -> int:
    """Return the minor version that introduced a field; 0 for one older than the model."""
    return _SCHEMA[name][1]


def type_problem(name: str, value: Any) -> str | None:
    """Say why the kubelet cannot decode a field's value, or return None if it can."""
    type_name = _SCHEMA[name][0]
    if value is None and (type_name != "duration" or name in _OPTIONAL_DURATIONS):
        return None
    accepts, wanted = _TYPES[type_name]
    if accepts(value):
        return None
    if type_name == "string map" and isinstance(value, Mapping):
        key = next(key for key, item in value.items() if not _is_optional(item, str))
        return f"{name}[{key}] is {value[key]!r:.80}, but must be a string; put it in quotes"
    return f"{name} is {value!r:.80}, but must be {wanted}"


def _is_optional(value: Any, *types: type) -> bool:
    return value is None or isinstance(value, types)


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def _is_integer(value: Any, bits: int) -> bool:
    return _is_number(value) and -(2 ** (bits - 1)) <= value < 2 ** (bits - 1) and value == int(value)


def _parses(parse: Callable[[Any], object], value: Any) -> bool:
    try:
        parse(value)
    except EvictionError:
        return False
    return True


def _is_map_of(value: Any, item_type: type) -> bool:
    return isinstance(value, Mapping) and all(_is_optional(item, item_type) for item in value.values())


def _is_reservation(entry: Any) -> bool:
    if not isinstance(entry, Mapping):
        return entry is None
    node, limits = entry.get("numaNode"), entry.get("limits")
    return (
        (node is None or _is_integer(node, 32))
        and _is_optional(limits, Mapping)
        and all(amount is None or _parses(parse_quantity, str(amount).strip()) for amount in (limits or {}).values())
    )


_TYPES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "boolean": (lambda value: isinstance(value, bool), "true or false, without quotes"),
    "int32": (lambda value: _is_integer(value, 32), "a 32-bit whole number, without quotes or a unit"),
    "int64": (lambda value: _is_integer(value, 64), "a whole number, without quotes or a unit"),
    "number": (_is_number, "a number, without quotes"),
    "string": (lambda value: isinstance(value, str), "a string; put it in quotes"),
    "duration": (lambda value: isinstance(value, str) and _parses(parse_duration, value), "a duration such as 5m"),
    "strings": (
        lambda value: isinstance(value, list) and all(_is_optional(item, str) for item in value),
        "a list of strings",
    ),
    "string map": (lambda value: _is_map_of(value, str), "a mapping with string values"),
    "boolean map": (lambda value: _is_map_of(value, bool), "a mapping with true or false values"),
    "reservations": (
        lambda value: isinstance(value, list) and all(map(_is_reservation, value)),
        "a list such as [{numaNode: 0, limits: {memory: 1Gi}}]",
    ),
    "list": (lambda value: isinstance(value, list), "a list"),
    "object": (lambda value: isinstance(value, Mapping), "a mapping"),
}


def decoded(name: str, value: Any) -> Any:
    """Return a value that passed :func:`type_problem` as the kubelet holds it: a null inside becomes a zero."""
    type_name = _SCHEMA[name][0]
    if value is None:
        return None
    if type_name in ("int32", "int64"):
        return int(value)
    if type_name == "strings":
        return [item or "" for item in value]
    if type_name == "string map":
        return {str(key): item or "" for key, item in value.items()}
    if type_name == "reservations":
        return [_reservation(entry or {}) for entry in value]
    return value


def _reservation(entry: Mapping[str, Any]) -> dict[str, Any]:
    limits = {str(name): str(amount or 0).strip() for name, amount in (entry.get("limits") or {}).items()}
    return {"numaNode": int(entry.get("numaNode") or 0), "limits": limits}
