"""What a kubelet takes for a field that nothing sets. A field that is not listed here or in `fields` stays empty."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import version

#: These replace an empty value too.
_FOR_EMPTY = {
    "address": "0.0.0.0",
    "authentication.webhook.cacheTTL": "2m",
    "authorization.mode": "Webhook",
    "authorization.webhook.cacheAuthorizedTTL": "5m",
    "authorization.webhook.cacheUnauthorizedTTL": "30s",
    "configMapAndSecretChangeDetectionStrategy": "Watch",
    "containerLogMaxSize": "10Mi",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "contentType": "application/vnd.kubernetes.protobuf",
    "cpuManagerReconcilePeriod": "10s",
    "eventBurst": 100,
    "fileCheckFrequency": "20s",
    "hairpinMode": "promiscuous-bridge",
    "healthzBindAddress": "127.0.0.1",
    "httpCheckFrequency": "20s",
    "imageMinimumGCAge": "2m",
    "kubeAPIBurst": 100,
    "logging.flushFrequency": "5s",
    "logging.format": "text",
    "maxOpenFiles": 1000000,
    "maxPods": 110,
    "memoryReservationPolicy": "None",
    "nodeLeaseDurationSeconds": 40,
    "nodeStatusReportFrequency": "5m",
    "nodeStatusUpdateFrequency": "10s",
    "podLogsDir": "/var/log/pods",
    "port": 10250,
    "registryBurst": 10,
    "runtimeRequestTimeout": "2m",
    "streamingConnectionIdleTimeout": "4h",
    "syncFrequency": "1m",
    "topologyManagerPolicy": "none",
    "topologyManagerScope": "container",
    "volumePluginDir": "/usr/libexec/kubernetes/kubelet-plugins/volume/exec/",
    "volumeStatsAggPeriod": "1m",
}
#: For these, 0, false and "" are values like any other.
_FOR_ABSENT = {
    "authentication.anonymous.enabled": False,
    "containerLogMaxFiles": 5,
    "containerLogMaxWorkers": 1,
    "containerLogMonitorInterval": "10s",
    "cpuCFSQuotaPeriod": "100ms",
    "eventRecordQPS": 50,
    "failCgroupV1": False,
    "healthzPort": 10248,
    "iptablesDropBit": 15,
    "iptablesMasqueradeBit": 14,
    "kubeAPIQPS": 50,
    "memoryThrottlingFactor": 0.9,
    "nodeStatusMaxImages": 50,
    "oomScoreAdj": -999,
    "podPidsLimit": -1,
    "registryPullQPS": 5,
    "resolvConf": "/etc/resolv.conf",
    **dict.fromkeys(("authentication.webhook.enabled", "cgroupsPerQOS", "cpuCFSQuota", "enableServer"), True),
    **dict.fromkeys(("enableControllerAttachDetach", "enableDebugFlagsHandler", "enableDebuggingHandlers"), True),
    **dict.fromkeys(("enableProfilingHandler", "enableSystemLogHandler", "failSwapOn", "registerNode"), True),
    **dict.fromkeys(("localStorageCapacityIsolation", "makeIPTablesUtilChains", "serializeImagePulls"), True),
}
#: A kubelet without --config keeps the defaults that its flags have always had.
_WITHOUT_FILE = {
    "authentication.anonymous.enabled": True,
    "authentication.webhook.enabled": False,
    "authorization.mode": "AlwaysAllow",
    "readOnlyPort": 10255,
}
#: Defaults that a feature gate switches on.
_GATED = {
    "crashLoopBackOff.maxContainerRestartPeriod": "5m0s",
    "imagePullCredentialsVerificationPolicy": "NeverVerifyPreloadedImages",
}
#: What k3s and RKE2 set, as flags where they have no kubelet.conf.d. The first `kubelet-arg` of a name replaces one.
K3S_FLAGS = {
    "eviction-hard": "imagefs.available<5%,nodefs.available<5%",
    "eviction-minimum-reclaim": "imagefs.available=10%,nodefs.available=10%",
    "fail-swap-on": "false",
}
_SELF_SIGNED = {"tlsCertFile": "/kubelet.crt", "tlsPrivateKeyFile": "/kubelet.key"}


def of(minor: int, config: Mapping[str, Any] | None) -> dict[str, Any]:
    """By dotted path. Two defaults follow other fields of the config file, but not those of a drop-in."""
    found = {**_FOR_EMPTY, **_FOR_ABSENT, "failCgroupV1": minor >= version.FAILS_ON_CGROUP_V1}
    if minor >= version.NO_MEMORY_THROTTLING:
        del found["memoryThrottlingFactor"]
    if config is None:
        return {**found, **_WITHOUT_FILE}
    if config.get("nodeStatusUpdateFrequency") not in (None, "0s", "0"):
        found["nodeStatusReportFrequency"] = config["nodeStatusUpdateFrequency"]
    if isinstance(pulls := config.get("maxParallelImagePulls"), int):
        found["serializeImagePulls"] = pulls < 2
    return found


def keeps_zero(path: str) -> bool:
    return path in _FOR_ABSENT or path == "readOnlyPort"


def may_be_derived(path: str, value: Any) -> bool:
    """Whether a kubelet can arrive at this value by itself."""
    return str(value).endswith(_SELF_SIGNED[path]) if path in _SELF_SIGNED else _GATED.get(path) == value
