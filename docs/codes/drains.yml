---
unmanaged_pods:
  meaning: >-
    This guard refuses to evict a pod that no controller will recreate. It is kubectl's `--force`.
  remedy: >-
    Move the pod yourself, or name the code in `allow` or `drain_allow`.
emptydir_data:
  meaning: >-
    This guard refuses to evict a pod with an `emptyDir`, whose data would be lost. It is kubectl's
    `--delete-emptydir-data`.
  remedy: >-
    If the data may go, name the code in `allow` or `drain_allow`.
overlapping_pdbs:
  meaning: >-
    Several PodDisruptionBudgets select a pod, which the Eviction API then never evicts.
  remedy: >-
    Delete or narrow all but one.
eviction_put_off:
  meaning: >-
    In check mode, something other than a budget would make the drain wait. This is a warning.
  remedy: >-
    Read `blockers`.
drain_will_stall:
  meaning: >-
    More of a budget's pods fit nowhere than it lets go, so the drain will end in `pdb`. This is a warning.
  remedy: >-
    Make room for them on other nodes.
no_pods_matched:
  meaning: >-
    `pod_selectors`, or one of `namespaces`, matches no pod on the nodes. A second run is like that too, so this is only
    a warning.
  remedy: >-
    Check the spelling if you expected pods.
no_other_node:
  meaning: >-
    A misplaced pod was left in place, because no other node suits it. This is a warning.
  remedy: >-
    Add such a node, or set `degradation_allowed`.
pods_arrived:
  meaning: >-
    Pods have landed on the drained nodes, and `arrived` lists them. This is a warning.
  remedy: >-
    Remove their toleration of the cordon, or their `nodeName`.
replacements_unknown:
  meaning: >-
    The account may not list nodes or pods across the cluster, so nothing says where the replacements will run. This is
    a warning.
  remedy: >-
    Grant `list` on both.
replacement_returns:
  meaning: >-
    Only its own node takes a pod's replacement (`same_node`): it tolerates the cordon or the taint, or its template
    sets `nodeName`. This is a warning.
  remedy: >-
    Change the template, or add a NoSchedule taint that it does not tolerate.
replacement_may_return:
  meaning: >-
    Other nodes suit a pod's replacement, but so does its own, which the scheduler may prefer for being empty
    (`may_return`). This is a warning.
  remedy: >-
    Add a NoSchedule taint that it does not tolerate.
replacement_pending:
  meaning: >-
    No node suits a pod's replacement (`nowhere`), and the reason counts the nodes by what rules them out. As the cause
    of a blocked drain, a budget waits for such a pod, and the scheduler's message is quoted.
  remedy: >-
    Make room for that pod.
replacement_not_ready:
  meaning: >-
    A drain is blocked, because a budget waits for a pod to become Ready.
  remedy: >-
    Repair that pod, or raise `timeout`.
unhealthy_pods:
  meaning: >-
    A drain is blocked by a pod that is not Ready, whose budget has too few healthy pods to let even that one go.
  remedy: >-
    Set the budget's `unhealthyPodEvictionPolicy` to `AlwaysAllow`, or repair the pods.
budget_of_operator:
  meaning: >-
    A drain is blocked by a budget that an operator keeps closed, as for a database's primary. The message names the operator's resource.
  remedy: >-
    Have the operator move the pod, as by a switchover. More replicas do not help, and the operator would undo an edit of the budget.
events_not_written:
  meaning: >-
    A drain or a taint did its work, but could not leave the Events that say who removed the pods.
  remedy: >-
    Grant the account `create` on `events`.
budget_too_strict:
  meaning: >-
    A drain is blocked by a budget that needs every replica.
  remedy: >-
    Add replicas, or relax the budget.
budget_failed:
  meaning: >-
    A drain is blocked by a budget that cannot count its pods, as they have no controller with a scale.
  remedy: >-
    Use a whole number as `minAvailable`.
budget_stale:
  meaning: >-
    A drain is blocked by a budget that has not been counted since it changed.
  remedy: >-
    Check the controller manager.
budget_closed:
  meaning: >-
    A drain is blocked by a budget that allows no disruption, and no other pod explains why.
  remedy: >-
    Read the budget's status.
admission_denied:
  meaning: >-
    A webhook or a ValidatingAdmissionPolicy denies the eviction. Its reason is quoted.
  remedy: >-
    Do as it asks.
webhook_unreachable:
  meaning: >-
    A drain is blocked by an admission webhook that does not answer.
  remedy: >-
    Repair the webhook.
api_refused:
  meaning: >-
    The API server refused an eviction for another reason, such as a missing permission.
  remedy: >-
    Deal with the reason that the message gives.
node_down:
  meaning: >-
    The kubelet does not report, so nothing confirms that its pods have stopped. A drain warns of it at the start, and
    is then blocked by it.
  remedy: >-
    Bring the node back, or power it off and [mark it out of service](taints.md#out-of-service).
finalizers:
  meaning: >-
    A pod has stopped, and a finalizer holds it.
  remedy: >-
    Check the finalizer's controller.
still_stopping:
  meaning: >-
    A pod has not stopped yet.
  remedy: >-
    Raise `timeout`, or lower `grace_period`.
