"""How the stand-in kubelet reads its settings. It shares no code with the collection's model of the same.

It follows cmd/kubelet/app/server.go, pkg/kubelet/apis/config/{v1beta1/defaults,validation/validation}.go and
pkg/kubelet/eviction/helpers.go, for the fields that the tests touch. The defaults are those of a real /configz.
"""

import json
import re
import struct
from fractions import Fraction
from functools import cache, lru_cache

import yaml

DEFAULTS = yaml.safe_load("""
{enableServer: true, podLogsDir: /var/log/pods, syncFrequency: 1m0s, fileCheckFrequency: 20s, httpCheckFrequency: 20s,
 address: 0.0.0.0, port: 10250, tlsCertFile: /var/lib/kubelet/pki/kubelet.crt,
 tlsPrivateKeyFile: /var/lib/kubelet/pki/kubelet.key,
 authentication: {x509: {}, webhook: {enabled: true, cacheTTL: 2m0s}, anonymous: {enabled: false}},
 authorization: {mode: Webhook, webhook: {cacheAuthorizedTTL: 5m0s, cacheUnauthorizedTTL: 30s}},
 registryPullQPS: 5, registryBurst: 10, eventRecordQPS: 50, eventBurst: 100, enableDebuggingHandlers: true,
 healthzPort: 10248, healthzBindAddress: 127.0.0.1, oomScoreAdj: -999, streamingConnectionIdleTimeout: 4h0m0s,
 nodeStatusUpdateFrequency: 10s, nodeStatusReportFrequency: 5m0s, nodeLeaseDurationSeconds: 40,
 imageMinimumGCAge: 2m0s, imageMaximumGCAge: 0s, imageGCHighThresholdPercent: 85, imageGCLowThresholdPercent: 80,
 volumeStatsAggPeriod: 1m0s, cgroupsPerQOS: true, cgroupDriver: cgroupfs, cpuManagerPolicy: none,
 cpuManagerReconcilePeriod: 10s, memoryManagerPolicy: None, topologyManagerPolicy: none,
 topologyManagerScope: container, runtimeRequestTimeout: 2m0s, hairpinMode: promiscuous-bridge, maxPods: 110,
 podPidsLimit: -1, resolvConf: /etc/resolv.conf, cpuCFSQuota: true, cpuCFSQuotaPeriod: 100ms, nodeStatusMaxImages: 50,
 maxOpenFiles: 1000000, contentType: application/vnd.kubernetes.protobuf, kubeAPIQPS: 50, kubeAPIBurst: 100,
 serializeImagePulls: true, evictionPressureTransitionPeriod: 5m0s, enableControllerAttachDetach: true,
 makeIPTablesUtilChains: true, iptablesMasqueradeBit: 14, iptablesDropBit: 15, failSwapOn: true, memorySwap: {},
 containerLogMaxSize: 10Mi, containerLogMaxFiles: 5, containerLogMaxWorkers: 1, containerLogMonitorInterval: 10s,
 configMapAndSecretChangeDetectionStrategy: Watch, enforceNodeAllocatable: [pods],
 volumePluginDir: /usr/libexec/kubernetes/kubelet-plugins/volume/exec/,
 logging: {format: text, flushFrequency: 5s, verbosity: 0,
           options: {text: {infoBufferSize: '0'}, json: {infoBufferSize: '0'}}},
 enableSystemLogHandler: true, enableSystemLogQuery: false, shutdownGracePeriod: 0s,
 shutdownGracePeriodCriticalPods: 0s, enableProfilingHandler: true, enableDebugFlagsHandler: true,
 seccompDefault: false, memoryThrottlingFactor: 0.9, registerNode: true, localStorageCapacityIsolation: true,
 containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock'}
""")
HARD = {"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%", "imagefs.available": "15%"}
SIGNALS = (*HARD, "imagefs.inodesFree", "pid.available", "allocatableMemory.available")
_SUFFIXES = {"": 1, "m": Fraction(1, 1000), "k": 10**3, "M": 10**6, "G": 10**9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}


def _pairs(separator):
    return lambda text: dict(each.split(separator) for each in text.split(",") if each)


#: By flag: the field that it overrides, if any, and how its value is read.
FLAGS = {
    **dict.fromkeys(("config", "config-dir", "kubeconfig", "bootstrap-kubeconfig", "hostname-override"), (None, str)),
    **dict.fromkeys(("node-ip", "node-labels", "pod-infra-container-image", "root-dir"), (None, str)),
    "provider-id": ("providerID", str),
    "max-pods": ("maxPods", int),
    "event-qps": ("eventRecordQPS", int),
    "image-gc-low-threshold": ("imageGCLowThresholdPercent", int),
    "eviction-max-pod-grace-period": ("evictionMaxPodGracePeriod", int),
    "eviction-hard": ("evictionHard", _pairs("<")),
    "system-reserved": ("systemReserved", _pairs("=")),
}


class Fatal(Exception):
    """The kubelet exits with this message."""


@cache
def quantity(text):
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([a-zA-Z]*)", text)
    if not found or found[2] not in _SUFFIXES:
        raise Fatal("quantities must match the regular expression")
    return Fraction(found[1]) * _SUFFIXES[found[2]]


def threshold(text, capacity):
    """Percentages pass through a float32."""
    if text in (None, "0%", "100%"):
        return 0
    if not text.endswith("%"):
        return int(quantity(text))
    (share,) = struct.unpack("f", struct.pack("f", float(text[:-1]) / 100))
    return int(capacity * share)


def _duration(text):
    """As Go prints it."""
    if not re.fullmatch(r"(\d+[hms])+", str(text)):
        raise Fatal(f'time: invalid duration "{text}"')
    total = sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in re.findall(r"(\d+)(\w)", text))
    hours, minutes, seconds = total // 3600, total // 60 % 60, total % 60
    return f"{hours}h{minutes}m{seconds}s" if hours else f"{minutes}m{seconds}s" if minutes else f"{seconds}s"


def parse_flags(arguments):
    found, words = {}, iter(arguments)
    for word in words:
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--"):
            raise Fatal(f"unknown command {word}")
        if name not in FLAGS:
            raise Fatal(f"failed to parse kubelet flag: unknown flag: --{name}")
        try:
            found[name] = FLAGS[name][1](value if equals else next(words))
        except (ValueError, StopIteration):
            raise Fatal(f'failed to parse kubelet flag: invalid argument "{value}" for "--{name}" flag') from None
    return found


@lru_cache(maxsize=256)
def _as_json(text):
    return json.dumps(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def _document(disk, path):
    try:
        document = json.loads(_as_json(disk.read(path) or ""))
    except yaml.YAMLError as error:
        raise Fatal(f"failed to load kubelet config file, path: {path}, error: {error}") from None
    if not isinstance(document, dict) or document.pop("kind", None) != "KubeletConfiguration":
        raise Fatal(f"failed to load kubelet config file, path: {path}, error: Object 'Kind' is missing")
    document.pop("apiVersion")
    for name, value in document.items():
        if name in DEFAULTS and value is not None and isinstance(value, str) != isinstance(DEFAULTS[name], str):
            raise Fatal(f"failed to decode: json: cannot unmarshal into Go struct field KubeletConfiguration.{name}")
    return document


def _patched(base, patch):
    """RFC 7386."""
    merged = dict(base)
    for key, value in patch.items():
        merged[key] = _patched(merged.get(key) or {}, value) if isinstance(value, dict) else value
    return {key: value for key, value in merged.items() if value is not None}


def _defaulted(document, defaults):
    """A duration of zero counts as not given."""
    filled = {**defaults, **document}
    for key, value in document.items():
        if isinstance(value, dict) and key in defaults:
            filled[key] = _defaulted(value, defaults[key])
        elif key in defaults and (value in (None, "0s", "") or (key == "flushFrequency" and value == 0)):
            filled[key] = defaults[key]
    return filled


def load(disk, minor, flags):
    """The configuration as /configz will show it: the file, its defaults, the drop-ins, then the flags."""
    config = _defaulted(_document(disk, flags["config"]), DEFAULTS)
    if config.get("evictionHard") is None:
        config["evictionHard"] = {**HARD, **({"imagefs.inodesFree": "5%"} if minor >= 30 else {})}
    if folder := flags.get("config-dir"):
        if minor < 30:
            raise Fatal("flag --config-dir specified but environment variable KUBELET_CONFIG_DROPIN_DIR_ALPHA not set")
        if folder.rpartition("/")[2] not in disk.names(folder.rpartition("/")[0]):
            raise Fatal(f"failed to merge kubelet configs: failed to walk through kubelet dropin directory {folder}")
        for name in disk.names(folder):
            if name.endswith(".conf"):
                config = _patched(config, _document(disk, f"{folder}/{name}"))
    config.update({FLAGS[name][0]: value for name, value in flags.items() if FLAGS[name][0]})
    config["evictionPressureTransitionPeriod"] = _duration(config["evictionPressureTransitionPeriod"])
    _validate(config)
    omitted_if_empty = ("eviction", "kubeReserved", "systemReserved", "kernelMemcg")
    return {key: value for key, value in config.items() if value or not key.startswith(omitted_if_empty)}


def _validate(config):
    if config["imageGCLowThresholdPercent"] >= config["imageGCHighThresholdPercent"]:
        raise Fatal("invalid configuration: imageGCLowThresholdPercent must be less than imageGCHighThresholdPercent")
    for kind in ("kube", "system"):
        if f"{kind}-reserved" in config["enforceNodeAllocatable"] and not config.get(f"{kind}ReservedCgroup"):
            raise Fatal(f"invalid configuration: {kind}ReservedCgroup must be specified")
        for amount in config.get(f"{kind}Reserved", {}).values():
            quantity(amount)
    for field in ("evictionHard", "evictionSoft", "evictionMinimumReclaim"):
        for signal, amount in config.get(field, {}).items():
            if signal not in SIGNALS:
                raise Fatal(f"unsupported eviction signal {signal}")
            threshold(amount, 100)
    for signal, amount in config.get("evictionSoft", {}).items():
        if amount not in ("0%", "100%") and signal not in config.get("evictionSoftGracePeriod", {}):
            raise Fatal(f"grace period must be specified for the soft eviction threshold {signal}")
