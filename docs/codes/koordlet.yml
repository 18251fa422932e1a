---
koordlet_not_found:
  meaning: >-
    koordlet's DaemonSet was not found. That is only a warning where there was nothing to restore, or where thresholds
    were set that no koordlet will act on.
  remedy: >-
    Check `namespace` and `name`, or install Koordinator.
container_not_found:
  meaning: >-
    The workload has no container that runs the program.
  remedy: >-
    Check `namespace` and `name`.
unreadable_command:
  meaning: >-
    The program starts from a shell script, or a flag's value is malformed or comes from a variable.
  remedy: >-
    Write the flag plainly in `command` or `args`.
rollout_failed:
  meaning: >-
    The new pods of koordlet or the descheduler did not come up. `restored` says whether the change was undone.
  remedy: >-
    Correct what the pod's log complains of, or raise `timeout` on a large fleet.
restore_failed:
  meaning: >-
    Undoing the change failed too, or someone else had changed the object meanwhile.
  remedy: >-
    Look at the workload, and repair it by hand or with `state: absent`.
unparsable_config:
  meaning: >-
    The JSON in koordlet's ConfigMap is broken. It is never overwritten.
  remedy: >-
    Repair it by hand.
strategy_not_found:
  meaning: >-
    No node strategy has that name, and no `node_selector` was given to create one.
  remedy: >-
    Correct the name, or give the selector.
ambiguous_strategy:
  meaning: >-
    Several node strategies have that name.
  remedy: >-
    Rename all but one in the ConfigMap.
koordlet_rule:
  meaning: >-
    koordlet would reject the thresholds. After merging, each lower percentage must be below its threshold, and BE
    satisfaction from 1 to 60 (lower) and 1 to 99 (upper).
  remedy: >-
    Correct the field that the message names.
webhook_rule:
  meaning: >-
    This guard fires where Koordinator's webhook would refuse the thresholds. A threshold and its lower percentage must
    stand together in one strategy, the lower one below. Every node strategy needs a selector, and no two may select the
    same node.
  remedy: >-
    Correct the strategy, or name the code in `allow`.
eviction_not_permitted:
  meaning: >-
    This guard fires in api mode if koordlet's ServiceAccount may not create `pods/eviction`.
  remedy: >-
    Grant that to koordlet, or name the code in `allow`.
permission_unverified:
  meaning: >-
    This guard fires if you may not create the SubjectAccessReview that tells whether koordlet may evict.
  remedy: >-
    Grant that to your account, or name the code in `allow`.
container_killed:
  meaning: >-
    In a drill, koordlet killed the probe's container while its budget was closed.
  remedy: >-
    Set `mode: api`.
evictor_idle:
  meaning: >-
    The evictor would not act. For koordlet, a gate lacks `enable`, a field or an interval, or `enable` lacks a gate.
    That is a warning, but a drill of koordlet or the descheduler fails with it.
  remedy: >-
    Add what the message names.
koordlet_preempted:
  meaning: >-
    The kubelet or the kernel acts before koordlet does. That is a warning, but a drill fails with it.
  remedy: >-
    Lower koordlet's threshold.
kill_mode_ignores_pdb:
  meaning: >-
    An evictor is active in kill mode, which ignores budgets and grace periods. This is a warning.
  remedy: >-
    Set `mode: api`, from koordlet 1.5.
sibling_gate_runs:
  meaning: >-
    In koordlet 1.7.0, one memory or CPU gate also runs the other. This is a warning.
  remedy: >-
    Upgrade koordlet, or check the thresholds of both.
unknown_version:
  meaning: >-
    The image's tag names no release. This is a warning.
  remedy: >-
    Give `version`.
manual_rollout:
  meaning: >-
    The update strategy is `OnDelete`, so running pods keep their old flags. This is a warning.
  remedy: >-
    Delete the pods when it suits you.
pods_already_down:
  meaning: >-
    Some nodes' pods were down before the change, and were not awaited. This is a warning.
  remedy: >-
    Repair those pods.
cpu_suppression:
  meaning: >-
    `enable` was switched on, which also suppresses the CPU of BE pods. This is a warning.
  remedy: >-
    Check `cpuSuppressThresholdPercent`.
strategy_unused:
  meaning: >-
    The strategy applies to no node. This is a warning.
  remedy: >-
    Check its selector, and those of the strategies before it.
koordlet_not_running:
  meaning: >-
    The node has no ready koordlet pod. This is a warning.
  remedy: >-
    Check the DaemonSet's pod and its tolerations.
rollout_pending:
  meaning: >-
    The node's koordlet pod runs with older flags than its DaemonSet has. This is a warning.
  remedy: >-
    Wait for the rollout, or delete the pod.
nodeslo_missing:
  meaning: >-
    koord-manager has made no NodeSLO for the node, so koordlet has no thresholds. This is a warning.
  remedy: >-
    Check koord-manager.
nodeslo_stale:
  meaning: >-
    The node's NodeSLO differs from the ConfigMap. This is a warning.
  remedy: >-
    Check koord-manager.
