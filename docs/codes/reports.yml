---
audit_failed:
  meaning: >-
    The audit found something as grave as `audit_fail_on`.
  remedy: >-
    Deal with the findings that it lists.
node_unreadable:
  meaning: >-
    The API did not give the node, its `/configz` or its statistics in time. This is an error, and the node counts as
    unreadable.
  remedy: >-
    Check the node, and that the account may `get` `nodes/proxy`.
host_unreadable:
  meaning: >-
    A host could not be reached, or its kubelet or journals could not be read. In an audit this is an error, and the
    node counts as unreadable. `explain` fails with it after its report, and `recommend` warns.
  remedy: >-
    Repair the login and run with `--become`, or read the API alone with `audit_read_hosts`, `explain_read_hosts` or
    `recommend_read_hosts` set to `false`.
policy_invalid:
  meaning: >-
    The host's policy cannot be read. This fails an audit whatever `audit_fail_on` says.
  remedy: >-
    Correct the policy; playbook `check` finds such mistakes without a cluster.
policy_refused:
  meaning: >-
    `configure` could not apply the policy on this node, for instance because a flag overrides it. This is an error.
  remedy: >-
    Deal with the code that the message gives.
under_pressure:
  meaning: >-
    The Node reports memory, disk or PID pressure. This is an error, and the message says when the pressure ends.
  remedy: >-
    Free the resource. Playbook `explain` shows which pods went for it.
drill_failed:
  meaning: >-
    A drill failed, and its own code stands beside this one. This is an error.
  remedy: >-
    Look up that code.
trial_in_force:
  meaning: >-
    Some values are those of a trial, and end with it. This is a warning.
  remedy: >-
    To keep them, run `configure` without `kubelet_revert_after`.
stops_after_upgrade:
  meaning: >-
    The kubelet would not start on the next minor release. This is a warning.
  remedy: >-
    Deal with the cause before you upgrade.
node_tainted:
  meaning: >-
    The Node has a taint of Kubernetes' own that no condition or cordon explains, or a drill's taint. This is a warning.
  remedy: >-
    Run playbook `cleanup` for a drill's taint, and otherwise find out who set it.
cluster_not_read:
  meaning: >-
    The host was read but the API was not, so conditions, taints and pods are unknown. This is a warning.
  remedy: >-
    Give the audit cluster access.
restart_not_checked:
  meaning: >-
    The pods could not be listed, so it is unknown whether they would survive a restart of the kubelet. This is a
    warning.
  remedy: >-
    Grant `list` on `pods`.
drift_unknown:
  meaning: >-
    koordlet, or an exclusive policy, could not be compared in full. This is a warning.
  remedy: >-
    Let the audit read the host, or koordlet's objects.
koordlet_unknown:
  meaning: >-
    koordlet could not be read, usually for lack of permission. This is a warning.
  remedy: >-
    Grant the permission, or leave koordlet out with an empty `audit_koordlet_namespace`.
report_unreadable:
  meaning: >-
    The earlier report to compare with is missing, damaged or of another kind.
  remedy: >-
    Correct the path, or leave the comparison out on the first run.
report_not_written:
  meaning: >-
    The directory for the report cannot be written, or `alerts` found a file there that is not its own.
  remedy: >-
    Name another, or correct its permissions.
report_not_copied:
  meaning: >-
    The report's files did not reach `eviction_report_host`.
  remedy: >-
    Check that the machine credential reaches that host, and may write to the directory.
