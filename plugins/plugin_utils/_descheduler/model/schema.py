"""The descheduler's plugins, and the arguments of the three that decide evictions for taints and affinity."""

from __future__ import annotations

from dataclasses import dataclass

from ..._values.releases import Release

API_VERSION = "descheduler/v1alpha2"
EVICTOR = "DefaultEvictor"
TAINTS = "RemovePodsViolatingNodeTaints"
AFFINITY = "RemovePodsViolatingNodeAffinity"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
HIGHEST_PRIORITY = 2_000_000_000
FIRST: Release = (0, 27, 0)  # the first release that reads v1alpha2
NEWEST: Release = (0, 36, 0)  # the last whose source was read
LISTS_SINCE: Release = (0, 34, 0)

#: The plugins that each extension point takes.
EXTENSION_POINTS = {
    "deschedule": {
        TAINTS,
        AFFINITY,
        "PodLifeTime",
        "RemoveFailedPods",
        "RemovePodsHavingTooManyRestarts",
        "RemovePodsViolatingInterPodAntiAffinity",
    },
    "balance": {
        "HighNodeUtilization",
        "LowNodeUtilization",
        "RemoveDuplicates",
        "RemovePodsViolatingTopologySpreadConstraint",
    },
    "filter": {EVICTOR},
    "preevictionfilter": {EVICTOR},
}
PLUGINS = set().union(*EXTENSION_POINTS.values())


@dataclass(frozen=True)
class Argument:
    """`kind` names how a value is read from a user and checked in a file."""

    kind: str
    since: Release = FIRST


@dataclass(frozen=True)
class Protection:
    """A kind of pod that DefaultEvictor can spare. Before 0.34, `switch` turned its default around."""

    by_default: bool
    switch: str | None
    since: Release = FIRST

    @property
    def list_name(self) -> str:
        """The list of podProtections that turns its default around."""
        return "defaultDisabled" if self.by_default else "extraEnabled"


PROTECTIONS = {
    "PodsWithLocalStorage": Protection(True, "evictLocalStoragePods"),
    "DaemonSetPods": Protection(True, "evictDaemonSetPods", (0, 30, 0)),
    "SystemCriticalPods": Protection(True, "evictSystemCriticalPods"),
    "FailedBarePods": Protection(True, "evictFailedBarePods"),
    "PodsWithPVC": Protection(False, "ignorePvcPods"),
    "PodsWithoutPDB": Protection(False, "ignorePodsWithoutPDB", (0, 32, 0)),
    "PodsWithResourceClaims": Protection(False, None, LISTS_SINCE),
}
SWITCHES = {each.switch: Argument("boolean", each.since) for each in PROTECTIONS.values() if each.switch}

_SCOPE = {"namespaces": Argument("namespaces"), "labelSelector": Argument("selector")}
#: What the module sets by name.
ARGUMENTS = {
    TAINTS: {
        **_SCOPE,
        "includePreferNoSchedule": Argument("boolean"),
        "excludedTaints": Argument("taints"),
        "includedTaints": Argument("taints", (0, 30, 0)),
    },
    AFFINITY: {**_SCOPE, "nodeAffinityType": Argument("affinities")},
    EVICTOR: {
        "labelSelector": Argument("selector"),
        "namespaceLabelSelector": Argument("selector", (0, 35, 0)),
        "priorityThreshold": Argument("priority"),
        "nodeFit": Argument("boolean"),
        "minReplicas": Argument("count", (0, 30, 0)),
        "minPodAge": Argument("duration", (0, 31, 0)),
        "noEvictionPolicy": Argument("policy", LISTS_SINCE),
    },
}
#: What else DefaultEvictor takes.
OTHER_EVICTOR_ARGUMENTS = {
    **SWITCHES,
    "nodeSelector": Argument("text"),
    "podProtections": Argument("protections", LISTS_SINCE),
}
#: Option name: top-level field, and the release that brought it.
LIMITS = {
    "max_evictions_per_node": ("maxNoOfPodsToEvictPerNode", FIRST),
    "max_evictions_per_namespace": ("maxNoOfPodsToEvictPerNamespace", FIRST),
    "max_evictions_total": ("maxNoOfPodsToEvictTotal", (0, 31, 0)),
}


def all_arguments(plugin: str) -> dict[str, Argument]:
    """Whatever one of the three plugins takes."""
    return ARGUMENTS[plugin] | (OTHER_EVICTOR_ARGUMENTS if plugin == EVICTOR else {})
