---
allocatable_below_requests:
  meaning: >-
    After a restart the pods' requests for CPU, memory, storage or huge pages, or their number, would not fit. The
    kubelet would reject pods with `OutOfmemory` and the like, or preempt them (`Preempting`).
  remedy: >-
    Reserve less, or move pods away with `eviction_drain=when_needed`. Naming this guard in `allow` accepts the loss of
    those pods.
allocatable_below_usage:
  meaning: >-
    `pods` is enforced, and the change leaves the pods less memory than they use, or fewer process IDs than they use
    plus 32 for starting a container.
  remedy: >-
    Reserve less, or drain the node first. Naming this guard in `allow` accepts the loss of those pods.
already_breached:
  meaning: >-
    A signal is past a threshold now, or would be past the new one, so pods would be evicted at once. It guards against
    raising such a threshold or shortening its grace period, also for koordlet. It is an error in an audit, and a drill
    does not start on such a node.
  remedy: >-
    Free the resource or choose a lower threshold. Naming the guard in `allow` accepts the evictions.
extended_resource_shortage:
  meaning: >-
    The node lists less of an extended resource than its pods request, so a restarted kubelet would reject some with
    `OutOf` and the resource's name.
  remedy: >-
    Restore the resource, drain the node, or name this guard in `allow`.
node_affinity_mismatch:
  meaning: >-
    The node's labels no longer satisfy a pod's `nodeSelector` or required affinity, so a restarted kubelet would reject
    it with `NodeAffinity`.
  remedy: >-
    Put the label back, move the pod, or name this guard in `allow`.
untolerated_taint:
  meaning: >-
    A pod that is not static has no toleration for one of the node's NoExecute taints, so a restarted kubelet would
    reject it with `TaintToleration`.
  remedy: >-
    Remove the taint, move the pod, or name this guard in `allow`.
host_port_conflict:
  meaning: >-
    Two pods ask for the same host port, so a restarted kubelet would reject one with `NodePorts`.
  remedy: >-
    Move one of them, or name this guard in `allow`.
os_mismatch:
  meaning: >-
    A pod's label `kubernetes.io/os`, or its `spec.os`, names another system. A restarted kubelet would reject it with
    `PodOSSelectorNodeLabelDoesNotMatch` or `PodOSNotSupported`.
  remedy: >-
    Correct the pod, or name this guard in `allow`.
device_unavailable:
  meaning: >-
    A container that asks for a device plugin's resource is not running, like a finished init container or one in a
    crash loop. Unless the plugin registers before the pod's turn comes, a restarted kubelet rejects the pod with
    `UnexpectedAdmissionError`.
  remedy: >-
    Drain the node first, or name this guard in `allow`.
not_drained:
  meaning: >-
    The CPU or memory manager's checkpoint must be reset while Guaranteed pods run.
  remedy: >-
    Drain the node first. Naming this guard in `allow` accepts the loss of those pods.
volume_unavailable:
  meaning: >-
    A running pod's volume has lost what it needs, such as its ConfigMap. A restarted kubelet could not mount it, and
    would neither probe nor restart the pod's containers.
  remedy: >-
    Restore what the message names, replace the pod, or name this guard in `allow`.
startup_probe_fails:
  meaning: >-
    A container's startup probe fails now. A restarted kubelet before 1.35 runs it again, and would kill the container.
  remedy: >-
    Make the probe pass for as long as the container runs, drain the node, or name this guard in `allow`.
startup_probe_unproven:
  meaning: >-
    Nothing shows whether a container's startup probe would pass again. An audit only warns of it.
  remedy: >-
    Give the container a liveness or readiness probe that checks the same, drain the node, or name this guard in
    `allow`.
readiness_over_budget:
  meaning: >-
    A restart would turn more pods unready than their PodDisruptionBudget allows, or the account may not list budgets.
    An audit only warns of it.
  remedy: >-
    Drain the node first, relax the budget, grant the permission, or name this guard in `allow`.
pods_unchecked:
  meaning: >-
    The pods cannot be looked at, as when there is no cluster access, so any restart could cost one.
  remedy: >-
    Give the task cluster access, or name this guard in `allow`.
unverified_shrink:
  meaning: >-
    Allocatable would shrink, and the pods cannot be looked at to see whether they still fit.
  remedy: >-
    Give the task cluster access, or name this guard in `allow`.
swap_enabled:
  meaning: >-
    Swap is on and `failSwapOn` is true, which is its default, so the kubelet would exit at its next start.
  remedy: >-
    Switch swap off, or set `failSwapOn: false`. This is a guard.
kernel_tunables:
  meaning: >-
    `protectKernelDefaults` is true and a sysctl differs, so the kubelet would exit. It wants `vm.overcommit_memory=1`,
    `vm.panic_on_oom=0`, `kernel.panic=10`, `kernel.panic_on_oops=1`, `kernel.keys.root_maxkeys=1000000` and
    `kernel.keys.root_maxbytes=25000000`.
  remedy: >-
    Set each with sysctl, also at boot. This is a guard.
cgroup_version:
  meaning: >-
    The host runs cgroup v1, and `failCgroupV1` is true (the default from 1.35) or swap is `LimitedSwap`, so the kubelet
    would exit.
  remedy: >-
    Boot the host with cgroup v2, or change that setting. This is a guard.
flag_removed:
  meaning: >-
    The command line has a flag that the installed release has dropped, such as `--pod-infra-container-image` from 1.35,
    so the kubelet would exit.
  remedy: >-
    Remove the flag. This is a guard.
feature_gate_missing:
  meaning: >-
    A field is set whose feature gate is off, such as `cpuCFSQuotaPeriod`, `enableSystemLogQuery` or `crashLoopBackOff`,
    so the kubelet would exit.
  remedy: >-
    Switch the gate on, or remove the field. This is a guard.
cgroup_missing:
  meaning: >-
    A cgroup on which a reservation is enforced does not exist for every controller, so the kubelet would exit.
  remedy: >-
    Create the cgroup, name one that exists, or do not enforce the reservation. This is a guard.
cgroup_usage_above_reservation:
  meaning: >-
    Enforcing a reservation would cap its daemons below their present use of memory or processes.
  remedy: >-
    Raise the reservation, enforce only its compressible form, or name this guard in `allow`.
memory_manager_checkpoint:
  meaning: >-
    `reserved_memory` changes under the static memory manager, whose checkpoint would then stop the kubelet.
  remedy: >-
    Drain the node and name this guard in `allow`, which deletes the checkpoint as part of the change.
cpu_manager_checkpoint:
  meaning: >-
    The number of reserved cores changes while the static CPU manager pins some, so its checkpoint would stop the
    kubelet.
  remedy: >-
    Drain the node and name this guard in `allow`, which deletes the checkpoint as part of the change.
kubelet_stopped:
  meaning: >-
    Someone has stopped the kubelet, and the change would start it. A kubelet that keeps crashing is repaired without
    this guard.
  remedy: >-
    Find out why it was stopped. Then start it, or name this guard in `allow`.
unapplied_changes:
  meaning: >-
    A restart would also bring in an edit or an upgrade that the running kubelet has never read. An audit only warns of
    it.
  remedy: >-
    Undo the edit, restart the kubelet on it yourself, or name this guard in `allow`. To accept an edited eviction
    setting, ask for that value.
