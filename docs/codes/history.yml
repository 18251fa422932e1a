---
caused_shortage:
  meaning: >-
    This advice is for a workload whose use above its request caused a node's shortage.
  remedy: >-
    Raise its request. The advice names one a quarter above the highest use that was seen, if the node and the limits hold that.
above_request:
  meaning: >-
    This advice is for a workload that went because it used more than its request.
  remedy: >-
    Raise its request. The advice names one a quarter above the highest use that was seen, if the node and the limits hold that.
oom_limit:
  meaning: >-
    The kernel killed a container at its own or its pod's memory limit.
  remedy: >-
    Raise the limit that the advice names, unless it says that a memory-backed emptyDir has filled it.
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
    Deal with what the advice names: the culprit, a reservation that is too small or too large, or what fills the disk.
oom_node:
  meaning: >-
    The kernel killed a container because the node, or all pods together, ran out of memory.
  remedy: >-
    Raise the threshold and the reservation; playbook `recommend` works them out.
daemon_killed:
  meaning: >-
    The kernel killed a process outside every pod, because the node ran out of memory or at an enforced reservation.
  remedy: >-
    Raise the threshold or the reservation that the advice names; playbook `recommend` works them out.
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
    The node shut down or rebooted with pods on it.
  remedy: >-
    Drain it first where the shutdown is planned.
koordlet:
  meaning: >-
    koordlet evicted best-effort pods.
  remedy: >-
    If that came too early, raise its threshold with `koordlet_threshold`.
liveness:
  meaning: >-
    The kubelet killed a container that failed its liveness or startup probe.
  remedy: >-
    Read the container's previous log. If it was only slow, give the probe more time.
crash:
  meaning: >-
    A container ended by itself, and was not meant to.
  remedy: >-
    Read its previous log with the command that the advice gives.
autoscaler:
  meaning: >-
    Karpenter, the cluster autoscaler or the Vertical Pod Autoscaler removed a pod.
  remedy: >-
    Give the workload a PodDisruptionBudget, or the setting that the advice names for that autoscaler.
node_removed:
  meaning: >-
    Pods went with their node, which was deleted or taken back by the cloud.
  remedy: >-
    Drain a node before you delete it, and keep what cannot bear a sudden loss off spot capacity.
unknown:
  meaning: >-
    A pod was terminated, but the evidence does not say by what.
  remedy: >-
    Let `explain` read the host's journals, or look in the API server's audit log.
