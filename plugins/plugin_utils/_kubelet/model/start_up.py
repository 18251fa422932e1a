"""What one release of the kubelet makes of the settings that this collection never changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._values.duration import parse_duration
from ..._values.errors import EvictionError, Finding
from ..._values.go_flags import go_boolean, scan

_CADVISOR_FLAGS = """
    application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace enable-load-reader
    event-storage-age-limit event-storage-event-limit global-housekeeping-interval log-cadvisor-usage machine-id-file
    storage-driver-buffer-duration storage-driver-db storage-driver-host storage-driver-password storage-driver-secure
    storage-driver-table storage-driver-user"""
#: The first release that exits on each flag.
REMOVED_FLAGS = {
    "--azure-container-registry-config": 30,
    "--keep-terminated-pod-volumes": 31,
    "--cloud-config": 34,
    "--register-schedulable": 34,
    "--pod-infra-container-image": 35,
    **{f"--{name}": 37 for name in _CADVISOR_FLAGS.split()},
}
FAIL_CGROUP_V1_FIELD, FAIL_CGROUP_V1_DEFAULT = 31, 35
_NEVER = 10**4


@dataclass(frozen=True)
class _Gated:
    """A field that needs a gate: the release that has brought it, and the one that turns the gate on by default."""

    path: str
    gate: str
    known_from: int
    on_from: int
    flag: str | None = None
    #: The duration that counts as unset, beside zero.
    default: str | None = None


_GATED = (
    _Gated("cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod", 0, 36, "--cpu-cfs-quota-period", "100ms"),
    _Gated("enableSystemLogQuery", "NodeLogQuery", 0, 36),
    _Gated("crashLoopBackOff.maxContainerRestartPeriod", "KubeletCrashLoopBackOffMax", 32, 35),
    _Gated("imagePullCredentialsVerificationPolicy", "KubeletEnsureSecretPulledImages", 33, 35),
    _Gated("preloadedImagesVerificationAllowlist", "KubeletEnsureSecretPulledImages", 33, 35),
    _Gated("serverTLSBootstrap", "RotateKubeletServerCertificate", 0, 0, "--rotate-server-certificates"),
    _Gated("shutdownGracePeriod", "GracefulNodeShutdown", 0, 0, default="0s"),
    _Gated("shutdownGracePeriodByPodPriority", "GracefulNodeShutdownBasedOnPodPriority", 0, 0),
    _Gated("defaultPodSysctls", "DefaultPodSysctls", 37, _NEVER),
)


@dataclass(frozen=True)
class StartUp:
    """A release, the documents that it would read with the last one winning, and its command line."""

    minor: int
    documents: Sequence[Mapping[str, Any]]
    flags: Sequence[str]

    def field(self, path: str) -> Any:
        """Return the files' value of a field such as ``memorySwap.swapBehavior``, or None."""
        found = None
        for document in self.documents:
            value: Any = document
            for key in path.split("."):
                value = value.get(key) if isinstance(value, Mapping) else None
            found = found if value is None else value
        return found

    def switch(self, path: str, flag: str | None, default: bool) -> bool:
        """Return a boolean setting."""
        written = self.field(path)
        return bool(go_boolean(str([default if written is None else written, *self._values(flag)][-1])))

    def refusals(self) -> Iterator[Finding]:
        """Find the flags that this release has dropped, and the fields whose feature gate is off in it."""
        given = (each.spelling for each in scan(self.flags))
        if dropped := [name for name in given if REMOVED_FLAGS.get(name, _NEVER) <= self.minor]:
            listed = ", ".join(f"{name} (removed in 1.{REMOVED_FLAGS[name]})" for name in dict.fromkeys(dropped))
            yield Finding(
                "flag_removed", f"Kubelet 1.{self.minor} would exit on {listed}. Take that off its command line."
            )
        for each in _GATED:
            if self.minor >= each.known_from and self._is_set(each) and not self._gate(each):
                yield Finding(
                    "feature_gate_missing",
                    f"{each.path} is set, but the feature gate {each.gate} is off, so kubelet 1.{self.minor} would "
                    "exit. Switch the gate on, or remove the setting.",
                )

    def _values(self, flag: str | None) -> list[str]:
        return [each.value for each in scan(self.flags) if each.spelling == flag]

    def _is_set(self, gated: _Gated) -> bool:
        if gated.default is None:
            return self.switch(gated.path, gated.flag, False) if gated.flag else bool(self.field(gated.path))
        try:
            value = parse_duration(str([self.field(gated.path) or "0s", *self._values(gated.flag)][-1]))
        except EvictionError:
            return False  # The review of the files reports what does not parse.
        return value not in (0, parse_duration(gated.default))

    def _gate(self, gated: _Gated) -> bool:
        pairs = (pair.partition("=") for value in self._values("--feature-gates") for pair in value.split(","))
        flagged = {name.strip(): state.strip() for name, _equals, state in pairs}
        own, *groups = (
            go_boolean(str(flagged.get(name, self.field(f"featureGates.{name}"))))
            for name in (gated.gate, "AllAlpha", "AllBeta")
        )
        # The members of the two groups differ by release. In doubt, the gate counts as on.
        return (any(groups) or self.minor >= gated.on_from) if own is None else own
