---
workload_at_risk:
  meaning: >-
    This guard refuses a drill that could cost a real pod, or switching on the taint eviction controller while that
    would delete pods. It names them.
  remedy: >-
    Drain the node first with `eviction_drain=when_needed`, move those pods, or name the code in `allow` or
    `verify_allow`.
workload_disturbed:
  meaning: >-
    The node lost a real pod during the drill, which halts the run. `lost_pods` names it.
  remedy: >-
    Check that its workload has recovered, and drain the node before the next drill.
nothing_drilled:
  meaning: >-
    Every node was left out, so the run proves nothing.
  remedy: >-
    Choose workers, or set `verify_control_plane=true`.
drill_in_progress:
  meaning: >-
    Another drill's lock, taint or trial settings are on the node.
  remedy: >-
    Wait for it, or run playbook `cleanup` if it was cancelled.
cleanup_failed:
  meaning: >-
    Something of the drill was left in the cluster.
  remedy: >-
    Run playbook `cleanup`.
trial_not_ended:
  meaning: >-
    The staged threshold could not be taken back before its trial expires.
  remedy: >-
    Run playbook `cleanup`, or let the node end the trial by itself.
not_enforced:
  meaning: >-
    `enforceNodeAllocatable` lacks `pods`, so nothing is evicted at allocatable.
  remedy: >-
    Add `pods` to `enforce_node_allocatable`.
isolation_disabled:
  meaning: >-
    `localStorageCapacityIsolation` is false, so storage limits evict nothing.
  remedy: >-
    Switch it on in the kubelet's configuration.
not_evicted:
  meaning: >-
    The probe stayed, although it was provoked.
  remedy: >-
    Read the drill's timeline and the evictor's log. Raise `verify_timeout` if the evictor is only slow.
unexpected_eviction:
  meaning: >-
    The probe was evicted, although `expect` was `survives`.
  remedy: >-
    Read the evidence for the threshold or evictor that took it.
oom_killed:
  meaning: >-
    The kernel killed the probe before the kubelet evicted it.
  remedy: >-
    Raise the memory threshold. After a surge the message says by how much.
probe_crashed:
  meaning: >-
    A probe exited by itself, and was not evicted.
  remedy: >-
    Check that the image has `/bin/busybox`, and read the reason in the message.
probe_restarted:
  meaning: >-
    A probe's container was restarted, and not evicted.
  remedy: >-
    Find out what killed it, and run the drill again.
probe_preempted:
  meaning: >-
    A probe had to make room for a pod of higher priority.
  remedy: >-
    Run the drill on a node with more room.
probe_deleted:
  meaning: >-
    Someone deleted a probe, which is no eviction.
  remedy: >-
    Find out who, and run the drill again.
probe_expired:
  meaning: >-
    A probe reached the end of its own lifetime before it was evicted.
  remedy: >-
    Raise `verify_start_timeout` or `verify_timeout`.
wrong_victim:
  meaning: >-
    A pod that should have stayed was evicted.
  remedy: >-
    Read the ranking in the evidence, and check the pods' priorities.
wrong_cause:
  meaning: >-
    Another evictor or signal took the probe.
  remedy: >-
    Deal with that one, which the message names, and run the drill again.
evicted_early:
  meaning: >-
    The probe went before its toleration or the soft threshold's grace period was over.
  remedy: >-
    Look for another evictor, or a hard threshold that fires first.
evicted_late:
  meaning: >-
    The probe went over 15 seconds after its toleration ended.
  remedy: >-
    Check whether the controller manager restarted or is overloaded.
pdb_ignored:
  meaning: >-
    The probe was evicted although its PodDisruptionBudget was closed.
  remedy: >-
    Find the evictor that bypasses the Eviction API. For koordlet, set `mode: api`.
eviction_refused:
  meaning: >-
    Something other than the budget refused the probe's eviction.
  remedy: >-
    Deal with the webhook or permission that the message names.
budget_not_counted:
  meaning: >-
    The status of the probe's budget did not follow its pods.
  remedy: >-
    Check the controller manager.
condition_not_reported:
  meaning: >-
    The Node never showed the pressure condition.
  remedy: >-
    Check that the kubelet can update its Node's status.
not_recovered:
  meaning: >-
    The pressure condition or its taint did not clear after the drill.
  remedy: >-
    Run `audit`, which says when the pressure ends.
image_missing:
  meaning: >-
    The node could not get the probes' image.
  remedy: >-
    Name one that it can pull in `verify_image`, or add a pull secret to the namespace's default ServiceAccount.
probe_not_admitted:
  meaning: >-
    The API server or the kubelet turned a probe away. The message has the reason.
  remedy: >-
    Deal with that quota, policy or lack of room.
probe_not_started:
  meaning: >-
    A probe did not start in time. The message has the cluster's reason.
  remedy: >-
    Deal with that, or raise `verify_start_timeout`.
threshold_out_of_reach:
  meaning: >-
    The threshold lies beyond what the drill may take, or behind another threshold, or cannot fire at all.
  remedy: >-
    Raise the cap, such as `verify_max_memory`, or let `verify_staging` stage a threshold.
threshold_not_reached:
  meaning: >-
    The hog was too slow or met its cap, or others freed as much as it took.
  remedy: >-
    Run the drill again on a quiet node, with a higher cap or `verify_timeout`.
rate_not_reached:
  meaning: >-
    A surge fell more than 15% behind its rate, so the eviction proves nothing.
  remedy: >-
    Run it on a node with free CPU, or lower `verify_rate`.
margin_too_thin:
  meaning: >-
    A surge passed, but the threshold leaves less than 15 seconds of growth, so it may have been luck. This is a
    warning.
  remedy: >-
    Raise the threshold by the amount in the message.
too_little_headroom:
  meaning: >-
    The node is too near pressure to stage a threshold.
  remedy: >-
    Free the resource, or drill another node.
unsupported_node:
  meaning: >-
    The drill cannot run on this node, as a surge cannot on a container that shares its host's memory.
  remedy: >-
    Choose another node.
signal_unavailable:
  meaning: >-
    The kubelet does not report the signal that the drill needs.
  remedy: >-
    Choose another kind of drill.
namespace_not_found:
  meaning: >-
    A namespace that was named for the probes, or for `risk`, does not exist.
  remedy: >-
    Correct its spelling, create it, or leave the variable out.
signal_unprotected:
  meaning: >-
    Only the staged threshold can fire, so the node is unprotected outside the drill. This is a warning.
  remedy: >-
    Give the signal a threshold in the policy.
transition_not_shortened:
  meaning: >-
    The kubelet could not be restarted for the drill, so the pressure taint stayed for the whole transition period. This
    is a warning.
  remedy: >-
    Deal with the reason in the message if you want quicker drills.
namespace_terminating:
  meaning: >-
    The drill's temporary namespace is slow to go. This is a warning.
  remedy: >-
    If it stays, read its conditions for what holds it.
events_unreadable:
  meaning: >-
    The account may not list events, so the evidence has none. This is a warning.
  remedy: >-
    Grant `list` on `events`.
