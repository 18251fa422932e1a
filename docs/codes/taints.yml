---
pdb:
  meaning: >-
    A PodDisruptionBudget is in the way. As a guard, a NoExecute taint would remove more pods than it allows. A drain
    fails with it if the budgets in `blocking_budgets` are still closed at the deadline, and warns of it in check mode.
  remedy: >-
    For a taint, drain first or name the guard in `allow`. For a drain, which nothing lets past a budget, follow
    `blockers`.
system_taint:
  meaning: >-
    This guard refuses a taint that Kubernetes or Karmada manages itself, and would undo.
  remedy: >-
    Use a key of your own, or name the code in `allow`.
out_of_service:
  meaning: >-
    This guard refuses `node.kubernetes.io/out-of-service`, which detaches volumes without waiting for the kubelet. The
    API cannot show that the machine is off.
  remedy: >-
    Power the machine off, and then name the code in `allow`.
unreadable_ownership:
  meaning: >-
    The annotation that records our taints is damaged or of a newer format. No node was written.
  remedy: >-
    Upgrade the collection, or remove the annotation, after which its taints are no longer ours.
no_taints_listed:
  meaning: >-
    The list of taints is empty, so nothing was added or removed. This is a warning.
  remedy: >-
    To remove all of the collection's taints, leave `taints` out.
timer_not_cancelled:
  meaning: >-
    A taint was removed, but another NoExecute taint remains that the pod tolerates only for a while, so its timer runs
    on. This is a warning.
  remedy: >-
    Remove that taint too if the pod is to stay.
device_taints_not_judged:
  meaning: >-
    Some pods have ResourceClaims, and a taint on a device could remove them whatever the forecast says. This is a
    warning.
  remedy: >-
    Check the cluster's DeviceTaintRules and the drivers' ResourceSlices.
still_tolerated:
  meaning: >-
    The wait ran out while the pod still tolerates the taint.
  remedy: >-
    Raise `timeout` above its `tolerationSeconds`.
not_deleted:
  meaning: >-
    The pod is due to go, but the taint eviction controller has not deleted it.
  remedy: >-
    See with `taint_eviction_controller_info` whether the controller runs.
node_unread:
  meaning: >-
    A kubelet did not answer in time or could not be measured, so its node is left out. A forecast warns of it and fails
    only if none answers. `recommend` and `risk` fail with it after they have written the rest.
  remedy: >-
    Check the node, and that the account may `get` `nodes/proxy`.
