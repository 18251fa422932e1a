---
wrong_kind:
  meaning: >-
    A config file or drop-in has the wrong `apiVersion` or `kind`. The kubelet exits, except that before 1.32 a drop-in
    may have any `kind`, which is then a warning.
  remedy: >-
    Write `apiVersion: kubelet.config.k8s.io/v1beta1` and `kind: KubeletConfiguration`.
wrong_type:
  meaning: >-
    A value has the wrong type, such as a bare number as a threshold, so the kubelet would exit.
  remedy: >-
    Give the type that the message names; thresholds are quoted text.
invalid_flag:
  meaning: >-
    A flag is malformed or misspelt, or an argument is not a flag, so the kubelet would exit.
  remedy: >-
    Correct the command line.
unknown_signal:
  meaning: >-
    A key is not an eviction signal, so the kubelet would exit.
  remedy: >-
    Use a signal such as `memory.available`, `nodefs.available` or `pid.available`.
unknown_resource:
  meaning: >-
    A reservation has a key that the kubelet does not know, so it would exit.
  remedy: >-
    Use `cpu`, `memory`, `ephemeral-storage` or `pid`.
invalid_threshold:
  meaning: >-
    A threshold does not parse or is out of range, so the kubelet would exit.
  remedy: >-
    Give a positive quantity, or a percentage up to 100%.
invalid_grace_period:
  meaning: >-
    A soft threshold's grace period does not parse or is negative, so the kubelet would exit.
  remedy: >-
    Give a duration with a unit, such as `90s`.
invalid_reclaim:
  meaning: >-
    A minimum reclaim does not parse or is out of range, so the kubelet would exit.
  remedy: >-
    Give a quantity or a positive percentage.
invalid_reservation:
  meaning: >-
    A reservation does not parse or is negative, so the kubelet would exit.
  remedy: >-
    Give a quantity, such as `1Gi` or `500m`.
soft_without_grace_period:
  meaning: >-
    A soft threshold has no grace period, so the kubelet would exit.
  remedy: >-
    Add the signal to `soft_grace_period`.
reserved_above_capacity:
  meaning: >-
    The reservations and the hard threshold exceed the node's capacity, so the kubelet would exit.
  remedy: >-
    Reserve less on nodes of this size.
invalid_enforcement:
  meaning: >-
    An entry of `enforceNodeAllocatable` is unknown, repeated, in conflict with another, or lacks its cgroup or
    reservation, so the kubelet would exit.
  remedy: >-
    Correct the list, or add the setting that the message names.
invalid_image_gc:
  meaning: >-
    The thresholds of image garbage collection are out of range or order, so the kubelet would exit.
  remedy: >-
    Keep both from 0 to 100, and the low one below the high one.
invalid_reserved_cpus:
  meaning: >-
    `reservedSystemCPUs` is malformed, names a missing CPU, or is combined with a reserved cgroup, so the kubelet would
    exit.
  remedy: >-
    Correct the list, or remove the cgroup setting.
static_cpu_without_reservation:
  meaning: >-
    The static CPU manager policy has no CPU reserved, so the kubelet would exit.
  remedy: >-
    Reserve some `cpu` in `kube_reserved` or `system_reserved`.
invalid_reserved_memory:
  meaning: >-
    `reservedMemory` is malformed, so the kubelet would exit.
  remedy: >-
    Give each NUMA node once, with a positive amount.
reserved_memory_mismatch:
  meaning: >-
    Under the Static memory manager, `reservedMemory` does not equal both reservations plus the hard threshold, so the
    kubelet would exit.
  remedy: >-
    Change `reserved_memory` together with them.
invalid_setting:
  meaning: >-
    Another field, such as `maxPods`, is out of range, so the kubelet would exit.
  remedy: >-
    Correct the field that the message names.
invalid_percentage:
  meaning: >-
    Text that ends in `%` is not a percentage.
  remedy: >-
    Write a number from 0 to 100, such as `10%`.
invalid_capacity:
  meaning: >-
    The capacity is neither a Node nor a mapping of resources to quantities.
  remedy: >-
    Give it as in a Node's status, such as `{cpu: 8, memory: 32Gi}`.
invalid_version:
  meaning: >-
    The text is not a Kubernetes version.
  remedy: >-
    Write it as `v1.34` or `v1.34.3`.
no_memory_threshold:
  meaning: >-
    Nothing evicts before the kernel's OOM killer. An audit counts that as an error.
  remedy: >-
    Set a hard threshold on `memory.available`; playbook `recommend` works one out.
defaults_lost:
  meaning: >-
    Some default hard thresholds are missing, because setting one ends the others. This is a warning.
  remedy: >-
    Add those that the message names.
threshold_disabled:
  meaning: >-
    A threshold is `0%` or `100%`, which switches it off. This is a warning, but a drill fails with it when its signal
    has no threshold.
  remedy: >-
    Give the signal a threshold, or accept the warning.
never_fires:
  meaning: >-
    A threshold is next to nothing (`0.0%`, `500m`), or is on `containerfs`, which the kubelet overwrites. This is a
    warning.
  remedy: >-
    Give a real amount, on `nodefs` or `imagefs` for a disk.
always_fires:
  meaning: >-
    A threshold is the whole capacity, as `100.0%` is, so pods are evicted all the time. An audit counts that as an
    error.
  remedy: >-
    Lower it. Only `100%`, spelled just so, switches a threshold off.
threshold_unreachable:
  meaning: >-
    The node runs out before the signal falls to the threshold, so it cannot fire. This is a warning.
  remedy: >-
    Raise the threshold above the level that the message gives.
reclaim_unreachable:
  meaning: >-
    A threshold and its minimum reclaim together can never be free, so every pod would be evicted. This is a warning.
  remedy: >-
    Lower `minimum_reclaim` or the threshold.
memcg_notification_ignored:
  meaning: >-
    `kernelMemcgNotification` does nothing on cgroup v2. Without a node, v2 is assumed from 1.35, unless `failCgroupV1`
    is false. This is a warning.
  remedy: >-
    Remove the setting, and rely on a higher memory threshold.
reservation_below_usage:
  meaning: >-
    The daemons of a running node hold more memory than is reserved for them. This is a warning.
  remedy: >-
    Raise the reservation; playbook `recommend` measures it.
soft_preempted:
  meaning: >-
    The hard threshold fires before the soft one, which therefore has no effect. This is a warning.
  remedy: >-
    Raise the soft threshold above the hard one.
soft_acts_as_hard:
  meaning: >-
    A soft threshold's grace period is zero. This is a warning.
  remedy: >-
    Give it a grace period, or make it a hard threshold.
no_pod_grace:
  meaning: >-
    A soft eviction gives pods no time to stop. This is a warning.
  remedy: >-
    Set `max_pod_grace_period`.
long_pod_grace:
  meaning: >-
    A soft eviction may block other evictions for over 10 minutes. This is a warning.
  remedy: >-
    Lower `max_pod_grace_period`.
eviction_before_image_gc:
  meaning: >-
    A disk threshold is reached no later than image garbage collection starts. The defaults, which tie, are not
    reported. This is a warning.
  remedy: >-
    Lower `image_gc_high_threshold`.
tiny_reservation:
  meaning: >-
    A reservation is under 1Mi, which suggests a missing unit. This is a warning.
  remedy: >-
    Add the unit.
nothing_allocatable:
  meaning: >-
    The reservations leave nothing for pods. This is a warning.
  remedy: >-
    Reserve less.
ignored_setting:
  meaning: >-
    The kubelet does not act on a setting or a file. This is a warning.
  remedy: >-
    Move or remove it, as the message says.
unknown_field:
  meaning: >-
    The kubelet does not know a field, and passes over it. This is a warning.
  remedy: >-
    Correct its spelling, or remove it.
newer_version:
  meaning: >-
    The kubelet is newer than the model, and is judged as the newest known release. This is a warning.
  remedy: >-
    Upgrade the collection, or accept the warning.
