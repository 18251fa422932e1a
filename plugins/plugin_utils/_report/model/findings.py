"""How grave each finding of an audit is, and which ones an operator may accept."""

from __future__ import annotations

from collections.abc import Mapping

from ..._document.model.findings import Rated
from ..._values import lenient

FAIL_ON = ("never", "unreadable", "error", "warning")
#: The node could not be read, wholly or in part.
UNREADABLE = ("node_unreadable", "host_unreadable", "duplicate_node")
#: There is nothing to compare the node with. This fails an audit at any level, as any invalid option does.
POLICY_INVALID = "policy_invalid"
#: Anyone's restart of the kubelet would cost the node, or some of its pods.
AT_RESTART = (
    *("will_not_start", "swap_enabled", "kernel_tunables", "cgroup_version", "flag_removed", "feature_gate_missing"),
    *("node_affinity_mismatch", "untolerated_taint", "host_port_conflict", "os_mismatch", "device_unavailable"),
    *("allocatable_below_requests", "allocatable_below_usage", "extended_resource_shortage"),
    *("volume_unavailable", "startup_probe_fails"),
)
#: Pods or the node are at risk now, or the node is not as wanted. Every other finding is a warning.
ERRORS = (
    *UNREADABLE,
    POLICY_INVALID,
    *AT_RESTART,
    *("kubelet_not_running", "kubelet_unreachable", "node_not_ready", "under_pressure"),
    *("drift", "policy_refused", "already_breached", "no_memory_threshold", "always_fires"),
    *("undo_unfinished", "undo_stopped", "trial_overdue"),
)
WARNINGS = (
    # What the audit could not see, and what it sees of the Node.
    *("cluster_not_read", "drift_unknown", "restart_not_checked", "koordlet_unknown", "node_tainted"),
    # Settings that do not do what they seem to.
    *("defaults_lost", "threshold_disabled", "never_fires", "threshold_unreachable", "soft_preempted"),
    *("soft_acts_as_hard", "no_pod_grace", "long_pod_grace", "eviction_before_image_gc", "tiny_reservation"),
    *("nothing_allocatable", "ignored_setting", "unknown_field", "shadowed_by_flag", "wrong_kind", "newer_version"),
    *("reclaim_unreachable", "memcg_notification_ignored", "reservation_below_usage"),
    # The next start.
    *("pending_restart", "unapplied_changes", "stale_exec_start", "will_not_survive", "stops_after_upgrade"),
    *("trial_in_force", "startup_probe_unproven", "readiness_over_budget"),
    # koordlet.
    *("koordlet_preempted", "koordlet_not_running", "kill_mode_ignores_pdb", "evictor_idle", "rollout_pending"),
    *("nodeslo_missing", "nodeslo_stale", "koordlet_rule", "webhook_rule", "helm_managed", "unparsable_config"),
    # The policy, and who else configures the node.
    *("kubespray_disagrees", "variable_overruled", "node_managed", "max_pods_assumed", "strategy_not_found"),
    *("default_changes", "signal_changes", "origin_unknown"),
    # Drills.
    *("signal_unprotected", "transition_not_shortened", "namespace_terminating", "events_unreadable"),
)


def rated(finding: Mapping[str, str]) -> Rated:
    """Add the severity to a finding."""
    severity = "error" if finding["code"] in ERRORS else "warning"
    return {"severity": severity, "code": finding["code"], "message": finding["message"]}


def fails(code: str, severity: str, fail_on: str) -> bool:
    """Tell whether a finding is grave enough to fail an audit."""
    level = "unreadable" if code in UNREADABLE else severity
    return code == POLICY_INVALID or FAIL_ON.index(level) <= FAIL_ON.index(fail_on)


def accepted_codes(value: object, option: str) -> list[str]:
    """Read the warnings that the operator has weighed. An error or an unknown code is refused."""
    for code in lenient.string_list(value, option):
        if code.lower().replace("-", "_") in ERRORS:
            raise lenient.invalid(option, code, "is an error, and only a warning can be accepted")
    return lenient.codes(value, option, sorted(WARNINGS))
