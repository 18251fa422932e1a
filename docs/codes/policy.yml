---
check_failed:
  meaning: >-
    Playbook `check` found something as grave as `check_fail_on`, or could judge no host.
  remedy: >-
    Deal with the findings that it lists.
empty_policy:
  meaning: >-
    The policy asks for nothing, as when its file is empty, so `policy_review` has nothing to judge.
  remedy: >-
    Check that the right file was read.
version_unknown:
  meaning: >-
    No kubelet version was given, so only the newest known release was considered and the policy counts as not judged.
  remedy: >-
    Set `eviction_kubelet_version`, or the filter's `version`.
capacity_unknown:
  meaning: >-
    The capacity lacks a resource that the policy holds back, or that a formula needs, so the policy counts as not
    judged.
  remedy: >-
    Set `eviction_capacity`, or the filter's `capacity`.
max_pods_assumed:
  meaning: >-
    The capacity has no `pods`, so a formula was worked out for 110. This is a warning.
  remedy: >-
    Add `pods` to the capacity.
default_changes:
  meaning: >-
    A value that the policy leaves to the kubelet changes with the upgrade. This is a warning.
  remedy: >-
    State the value in the policy if you want to keep it.
signal_changes:
  meaning: >-
    After the upgrade the kubelet measures a signal in another way. This is a warning.
  remedy: >-
    Work the threshold out again for the new release.
variable_overruled:
  meaning: >-
    A variable such as `kubelet_hard` has no effect, because the host has `eviction_policy`. That stops a run if it was
    given with `-e`, and is otherwise a warning.
  remedy: >-
    Move the value into the policy.
origin_unknown:
  meaning: >-
    A release before 0.3.0 set a value that the policy lacks, and did not record who asked for it. This is a warning.
  remedy: >-
    Add it to the policy, accept the warning, or remove it by one run with `kubelet_exclusive=true`,
    `taints_exclusive=true` or `koordlet_state=absent`. These also remove what your own tasks set.
kubespray_disagrees:
  meaning: >-
    kubespray would build the node with other values, from its `eviction_hard` or a shared variable. This is a warning.
  remedy: >-
    Make the two agree; the target `kubespray` of `policy_render` writes its variables.
node_managed:
  meaning: >-
    The Node's labels or annotations show that an autoscaler, a managed pool or an operator will replace or rewrite it.
    This is a warning.
  remedy: >-
    Render the policy for the target that the message names, and give it to that platform.
