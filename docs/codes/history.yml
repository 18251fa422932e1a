---
caused_shortage:
  meaning: >-
    This advice is for a workload whose use above its request caused a node's shortage.
  remedy: >-
    Raise its request. The advice names one a quarter above the highest use that was seen, rounded up.
above_request:
  meaning: >-
    This advice is for a workload that went because it used more than its request.
  remedy: >-
    Raise its request. The advice names one a quarter above the highest use that was seen, rounded up.
oom_limit:
  meaning: >-
    The kernel killed a container at its own or its pod's memory limit.
  remedy: >-
    Raise the limit. The advice names one half as large again to try, since a limit hides the real need.
storage_limit:
  meaning: >-
    A pod outgrew its emptyDir or its limit for ephemeral storage.
  remedy: >-
    Write less, or raise the limit. The advice names one half as large again to try.
preemption:
  meaning: >-
    A pod had to make room for one of higher priority, which the advice names.
  remedy: >-
    Add room, or raise the workload's priority.
admission:
  meaning: >-
    The kubelet turned a pod away, which it may also do at a restart.
  remedy: >-
    Deal with the kubelet's reason, which the advice names.
descheduler:
  meaning: >-
    The descheduler removed a pod.
  remedy: >-
    If that was not meant, change the plugin that the advice names.
node_pressure:
  meaning: >-
    The kubelet evicted pods at a threshold.
  remedy: >-
    Deal with what the advice names: the culprit, a reservation that is too small, or what fills the disk.
oom_node:
  meaning: >-
    The kernel killed a container because the node, or all pods together, ran out of memory.
  remedy: >-
    Raise the threshold and the reservation; playbook `recommend` works them out.
daemon_killed:
  meaning: >-
    The kernel ran out of memory, and killed a process outside every pod.
  remedy: >-
    Raise the threshold and the reservation; playbook `recommend` works them out.
taint:
  meaning: >-
    A NoExecute taint removed pods. If nobody set one, the node was not ready or unreachable.
  remedy: >-
    Find out why, or give the pods a longer `tolerationSeconds`.
api:
  meaning: >-
    Pods were evicted through the Eviction API, as by a drain.
  remedy: >-
    Give them a PodDisruptionBudget to limit how many go at once.
shutdown:
  meaning: >-
    The node shut down with pods on it.
  remedy: >-
    Drain it first where the shutdown is planned.
koordlet:
  meaning: >-
    koordlet evicted best-effort pods.
  remedy: >-
    If that came too early, raise its threshold with `koordlet_threshold`.
unknown:
  meaning: >-
    A pod was terminated, but the evidence does not say by what.
  remedy: >-
    Let `explain` read the host's journals, or look in the API server's audit log.
