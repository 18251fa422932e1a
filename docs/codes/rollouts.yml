---
no_hosts_matched:
  meaning: >-
    A part of `eviction_hosts` names no host and no group, the parts leave no host between them, or there is no
    inventory.
  remedy: >-
    Correct the pattern, or name the inventory with `-i`.
no_policy:
  meaning: >-
    Nothing is asked of any host, so `configure` and `alerts` stop and `check` cannot judge. The message gives the variable most
    like one of ours.
  remedy: >-
    Set `eviction_policy` in `group_vars`, or pass its file with `-e @FILE`.
unknown_variable:
  meaning: >-
    A variable misses one of ours by its letter case or a letter or two, as `eviction_host` does. Or one that is given
    with `-e` starts like the playbook's own and is none of them.
  remedy: >-
    Correct the name, or list it in `eviction_foreign` if it is your own.
hosts_not_named:
  meaning: >-
    `drain` would empty or uncordon the whole inventory, and nothing says that this is meant.
  remedy: >-
    Choose the hosts with `eviction_hosts` or `--limit`.
hosts_disagree:
  meaning: >-
    Hosts give different settings for koordlet, which has one set for the cluster, or two hosts of one Node ask for
    different things.
  remedy: >-
    Give them the same values.
rollout_incomplete:
  meaning: >-
    `--tags`, `--skip-tags` or a condition left out a part of a playbook.
  remedy: >-
    Run it whole. To choose a whole playbook by tag, tag its import.
host_unreachable:
  meaning: >-
    Ansible could not connect to the host.
  remedy: >-
    Repair the connection, or go on without the host with `eviction_skip=unreachable`.
no_room:
  meaning: >-
    This guard refuses a run in which a pod's replacement would fit on no node.
  remedy: >-
    Add room or choose fewer nodes. With `eviction_allow=no_room` the run goes ahead, and does not wait for replacements
    that find no node.
pod_waits_for_node:
  meaning: >-
    Only its own node can ever run the pod, and it fits there again once the node opens. This is a warning.
  remedy: >-
    Expect the pod to be down for that node's turn.
autoscaler_needed:
  meaning: >-
    A pod fits nowhere yet, but Karpenter made its node, or the ConfigMap `cluster-autoscaler-status` shows room in a
    node group that is named for its pool. This is a warning.
  remedy: >-
    Allow for the time that a new node takes, in `drain_timeout`.
workload_not_ready:
  meaning: >-
    A displaced workload has fewer Ready pods than before, after `drain_timeout` or 6 minutes.
  remedy: >-
    Find out why its pods are Pending or unready. A rerun goes on once they are back.
node_not_ready:
  meaning: >-
    The Node is not Ready, or did not become Ready after a restart or after maintenance. It is an error in an audit, and
    a warning when a drain begins. As the cause of a blocked drain, the kubelet reports a fault and may be unable to
    stop pods.
  remedy: >-
    Read the Node's conditions and the kubelet's journal, and repair the node.
soak_failed:
  meaning: >-
    After its change, a node showed pressure, an eviction, an OOM kill or a loss of readiness that it did not have
    before.
  remedy: >-
    Read the evidence, and change the policy. `eviction_soak_ignore` names kinds of finding that do not count.
soak_unverified:
  meaning: >-
    The last look at the cluster failed, so the soak has not passed.
  remedy: >-
    Run again, which finishes the soak.
rollout_halted:
  meaning: >-
    This guard refuses a policy or a drill that had a casualty, and further drains while a node or workload is still
    down.
  remedy: >-
    Change the policy or repair the casualty. `eviction_allow=rollout_halted` erases the halt and tries once more.
not_taken_back:
  meaning: >-
    The rollout was halted, and this host could not get its earlier settings back.
  remedy: >-
    Deal with the cause, and run `configure` on it with the earlier policy.
sliced_run:
  meaning: >-
    A slice of an AWX job cannot drain or set a new NoExecute taint, as no slice can plan where all pods go.
  remedy: >-
    Launch the job with one slice.
failed:
  meaning: >-
    A step failed without a code of its own, or another slice of the job did.
  remedy: >-
    Read the message, and the output of the other slices.
