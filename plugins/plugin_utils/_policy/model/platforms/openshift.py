"""The KubeletConfig resource of OpenShift's Machine Config Operator.

The operator lays only the newest KubeletConfig of a pool over its template, so ours repeats the one that it displaces.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from ...._k8s.model.selectors import matches
from ...._kubelet.model.configuration import configuration, differing
from ...._kubelet.model.fields import differences
from ...._kubelet.model.review import Inputs, review
from ...._kubelet.model.version import minor_of
from ...._values.errors import EvictionError
from ..document import Policy, has_size
from .base import Platform, Rendering
from .pool import Document, Pool, list_at, mapping_at

_SYSTEM_CGROUP = "/system.slice"
_SYSTEM_ENFORCEMENTS = ("system-reserved", "system-reserved-compressible")
_POOL_LABEL = "pools.operator.machineconfiguration.openshift.io/"
_SUFFIX = "machineconfiguration.openshift.io/mc-name-suffix"
_LISTING = "oc get kubeletconfigs,machineconfigpools -o yaml"
#: The kubelet of OpenShift 4.21, whose workers size their own reservation.
_SIZES_ITSELF_SINCE = 34
#: Where the operator's template differs from the kubelet's defaults.
_TEMPLATE = {
    "containerLogMaxSize": "50Mi",
    "enableSystemLogQuery": True,
    "maxPods": 250,
    "nodeStatusReportFrequency": "5m",
    "podPidsLimit": 4096,
    "protectKernelDefaults": True,
    "rotateCertificates": True,
    "serializeImagePulls": False,
    "serverTLSBootstrap": True,
    "systemCgroups": _SYSTEM_CGROUP,
}
#: The operator refuses a KubeletConfig that sets one of these.
_REFUSED = ("cgroupDriver", "clusterDNS", "clusterDomain", "failSwapOn", "featureGates", "memorySwap", "staticPodPath")
#: A /configz has these from the cluster, from a flag or from the node itself.
_NOT_THE_POOLS = (
    *("authentication", "authorization", "cgroupRoot", "containerRuntimeEndpoint", "logging", "podCIDR", "providerID"),
    *("resolvConf", "systemReserved", "volumePluginDir"),
    *("tlsCertFile", "tlsCipherSuites", "tlsMinVersion", "tlsPrivateKeyFile"),
)


class OpenShift(Platform):
    name = "openshift"
    kinds = ("KubeletConfig", "MachineConfigPool")
    stock: ClassVar[Mapping[str, Any]] = {
        "systemReserved": {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"}
    }

    def read(self, pool: Pool) -> dict[str, Any]:
        return mapping_at(_displaced(pool), "kubeletConfig")

    def before(self, pool: Pool) -> dict[str, Any]:
        config, reserved = super().before(pool), self.stock["systemReserved"]
        if _sizes_itself(pool) and has_size(pool.capacity):
            sized = Policy(formulas={"systemReserved": "openshift"}).kubelet_settings(pool.capacity)
            reserved = reserved | sized["systemReserved"]
        config["systemReserved"] = reserved | _stated_reservation(pool)
        if not config.get("reservedSystemCPUs"):
            return {**config, "systemReservedCgroup": _SYSTEM_CGROUP}
        # The operator takes out what the kubelet would refuse beside reserved CPUs.
        enforced = [each for each in list_at(config, "enforceNodeAllocatable") if each not in _SYSTEM_ENFORCEMENTS]
        return {**config, "systemReservedCgroup": "", "enforceNodeAllocatable": enforced or ["pods"]}

    def problem(self, name: str, key: str | None, value: Any, capacity: Mapping[str, Any]) -> str | None:
        if (name, key) == ("systemReserved", "pid"):
            return "OpenShift sizes only cpu, memory and ephemeral-storage, in a flag that can replace the rest"
        if name == "systemReservedCgroup" and value != _SYSTEM_CGROUP:
            return f"the operator refuses any other than {_SYSTEM_CGROUP}"
        return None

    def conflicts(self, policy: Rendering) -> Iterator[tuple[str, str | None, str]]:
        enforced = policy.settings.get("enforceNodeAllocatable", ["pods"])
        if "pods" not in enforced and self.before(policy.pool).get("reservedSystemCPUs"):
            yield "enforceNodeAllocatable", None, "the operator adds pods where reservedSystemCPUs is set"

    def write(self, policy: Rendering) -> dict[str, Any]:
        pool = policy.pool
        if not pool.base.is_given:
            raise EvictionError(
                "base_required",
                f"The result would displace any KubeletConfig that the pool {pool.name} has, with all its settings. "
                f"Give the output of `{_LISTING}` as base, or base={{}} if the pool has none.",
            )
        config = {**_repeated(pool), **self.read(pool), **policy.configuration(policy.whole)}
        spec = {**_displaced(pool), "machineConfigPoolSelector": {"matchLabels": {_POOL_LABEL + pool.name: ""}}}
        if "systemReserved" in policy.whole:
            _require_known_reservation(pool, policy.settings["systemReserved"])
            config["systemReserved"] = {**mapping_at(self.read(pool), "systemReserved"), **config["systemReserved"]}
        if config.get("systemReserved"):
            spec["autoSizingReserved"] = False
        # Only the workers' template from 4.22 names the cgroup.
        enforces_system = any(each in _SYSTEM_ENFORCEMENTS for each in list_at(config, "enforceNodeAllocatable"))
        if enforces_system and not config.get("reservedSystemCPUs"):
            config["systemReservedCgroup"] = _SYSTEM_CGROUP
        return {
            "apiVersion": "machineconfiguration.openshift.io/v1",
            "kind": "KubeletConfig",
            "metadata": {"name": _our_name(pool)},
            "spec": {**spec, "kubeletConfig": config},
        }


def _our_name(pool: Pool) -> str:
    return f"eviction-policy-{pool.name}"


def _displaced(pool: Pool) -> dict[str, Any]:
    """The spec that the pool runs without ours. An earlier result is left out, so that its settings do not linger."""
    found = sorted((each for each in pool.base.of_kind("KubeletConfig") if _selects(each, pool)), key=_precedence)
    names = [mapping_at(each, "metadata").get("name") for each in found]
    if _our_name(pool) in names[:-1]:
        raise EvictionError(
            "unsupported_setting",
            f"The KubeletConfig {names[-1]} is newer than {_our_name(pool)}, which therefore has no effect. "
            f"Delete {_our_name(pool)}, and render again.",
        )
    theirs = [each for each, name in zip(found, names) if name != _our_name(pool)]
    return mapping_at(theirs[-1], "spec") if theirs else {}


def _precedence(resource: Document) -> tuple[str, str]:
    """The operator numbers them from none to 9. One that it has yet to see will get the next number."""
    suffix = mapping_at(resource, "metadata", "annotations").get(_SUFFIX, "new")
    return str(suffix), str(mapping_at(resource, "metadata").get("creationTimestamp") or "")


def _selects(resource: Document, pool: Pool) -> bool:
    selector = mapping_at(resource, "spec", "machineConfigPoolSelector")
    pools = pool.base.of_kind("MachineConfigPool")
    for each in pools:
        if mapping_at(each, "metadata").get("name") == pool.name:
            return bool(selector) and matches(selector, mapping_at(each, "metadata", "labels"))
    if pools:
        raise EvictionError("invalid_value", f"pool: base has no MachineConfigPool named {pool.name}.")
    labels = mapping_at(selector, "matchLabels")
    if labels and all(key.startswith(_POOL_LABEL) for key in labels):
        return _POOL_LABEL + pool.name in labels
    if len(pool.base.documents) > 1:
        raise EvictionError(
            "base_required",
            f"Only the labels of the pool {pool.name} tell which KubeletConfig is its own. Give `{_LISTING}` as base.",
        )
    return True


def _repeated(pool: Pool) -> dict[str, Any]:
    """The fields of the base's KubeletConfiguration that a KubeletConfig has to set, or they are lost."""
    config = pool.base.config
    names = config.keys() - {"apiVersion", "kind", *_REFUSED}
    if pool.base.is_running:
        stock, running = Inputs(pool.version, _TEMPLATE), Inputs(pool.version, config)
        changed = differing(configuration(stock), configuration(running))
        changed += differences(review(stock).settings, review(running).settings)
        names &= {*changed} - {*_NOT_THE_POOLS}
    return {name: value for name, value in config.items() if name in names}


def _stated_reservation(pool: Pool) -> dict[str, Any]:
    own = mapping_at(_displaced(pool), "kubeletConfig", "systemReserved")
    return mapping_at(pool.base.config, "systemReserved") | own


def _sizes_itself(pool: Pool) -> bool:
    by_default = minor_of(pool.version) >= _SIZES_ITSELF_SINCE and pool.name != "master"
    return not _stated_reservation(pool) and bool(_displaced(pool).get("autoSizingReserved", by_default))


def _require_known_reservation(pool: Pool, wanted: Mapping[str, str]) -> None:
    """One amount ends the sizing of all. That of cpu is the stock one on all but the largest nodes."""
    needed = {"cpu", "memory"} if _displaced(pool).get("autoSizingReserved") else {"memory"}
    if (missing := sorted(needed - wanted.keys())) and _sizes_itself(pool) and not has_size(pool.capacity):
        raise EvictionError(
            "capacity_required",
            f"kubelet.system_reserved ends OpenShift's automatic sizing, also of {' and '.join(missing)}. "
            "Give a capacity with cpu and memory, so that the result repeats the present amounts.",
        )
