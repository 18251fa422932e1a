---
shadowed_by_flag:
  meaning: >-
    A flag on the kubelet's command line overrides the value. A change fails with it, and a review or an audit warns.
  remedy: >-
    Change or remove the flag in the file that the message names.
shadowed_by_drop_in:
  meaning: >-
    A drop-in that sorts after the collection's overrides the value.
  remedy: >-
    Change or remove the value in that drop-in.
shadowed_by_setting:
  meaning: >-
    `reservedSystemCPUs` is set, and replaces both CPU reservations.
  remedy: >-
    Change that setting, or leave the CPU reservations out.
kubelet_not_found:
  meaning: >-
    No unit on the host starts a kubelet, or several known ones are active.
  remedy: >-
    Name the unit in `service`, or leave the host out if it is no node.
kubelet_not_running:
  meaning: >-
    The kubelet is down. An audit counts that as an error.
  remedy: >-
    Read the unit's journal on the node, and start it.
kubelet_unreachable:
  meaning: >-
    The kubelet runs, but the API server cannot reach it. An audit counts that as an error.
  remedy: >-
    Check the route from the control plane to the kubelet's port, and its serving certificate.
config_not_found:
  meaning: >-
    The kubelet's config file, or koordlet's ConfigMap, is not where it was looked for. With `state: absent`, a missing
    ConfigMap is only a warning.
  remedy: >-
    Name the kubelet's file in `config_file`, or koordlet's place in `namespace` and `name`.
source_not_read:
  meaning: >-
    `config_file` or `config_dir` names a place that the kubelet does not read, so a setting there would have no effect.
  remedy: >-
    Name the very file or folder that the kubelet's flags name.
unsupported_layout:
  meaning: >-
    The kubelet is started in a way that leaves no place to write the setting.
  remedy: >-
    Follow the message, which may suggest `service`, `config_file`, `config_dir` or `write_to`.
wrong_node:
  meaning: >-
    The Node of that name is another machine than the host.
  remedy: >-
    Check the kubeconfig's context, or set `node_name`.
python_too_old:
  meaning: >-
    The node's Python is older than 3.9.
  remedy: >-
    Name a newer one in `ansible_python_interpreter`.
permission_denied:
  meaning: >-
    The task is not root on the node.
  remedy: >-
    Run with `--become`.
file_too_large:
  meaning: >-
    A file of the kubelet is too large to be a configuration.
  remedy: >-
    Check the file that the message names.
unreadable_file:
  meaning: >-
    A file on the node cannot be read.
  remedy: >-
    Repair the file that the message names.
damaged_record:
  meaning: >-
    The collection's record or journal on the node is damaged.
  remedy: >-
    Follow the message, which names the file and what to do with it.
trial_in_progress:
  meaning: >-
    The node is in a trial of other settings.
  remedy: >-
    Wait for its end, end it with `state: no_trial`, or keep it by repeating its task without `revert_after`.
node_busy:
  meaning: >-
    Another change or run holds the node, and did not move on while this one waited.
  remedy: >-
    Let it finish and run again, or raise `kubelet_queue_timeout`.
no_restart_slot:
  meaning: >-
    Other restarts held all of the cluster's restart Leases for the whole wait.
  remedy: >-
    Run again, or raise `queue_timeout` or `max_concurrent_restarts`.
disk_full:
  meaning: >-
    The node has no room for the new files. Nothing was changed.
  remedy: >-
    Free some space, and run again.
write_failed:
  meaning: >-
    A file on the node could not be written, as on a read-only filesystem.
  remedy: >-
    Repair what the message names, and run again.
command_failed:
  meaning: >-
    A command on the node, such as `systemctl`, failed. Its output is quoted.
  remedy: >-
    Repair what that output names, and run again.
node_error:
  meaning: >-
    The collection's program on the node failed in a way that it did not expect.
  remedy: >-
    Read the message, run `audit` to see the node's state, and report it.
kubelet_failed:
  meaning: >-
    The new kubelet did not stay up, so the change was rolled back. Its own error is quoted.
  remedy: >-
    Correct the setting that it complains of. If `recovered` is false, see to the node first.
configz_mismatch:
  meaning: >-
    The new kubelet stayed up, but `/configz` shows other values than predicted, so the change was rolled back.
  remedy: >-
    Find what else configures this kubelet, such as a launcher or a wrapper script.
allocatable_mismatch:
  meaning: >-
    The new kubelet stayed up, but the Node's allocatable is not as predicted, so the change was rolled back.
  remedy: >-
    Compare the two figures in the message, and look for a reservation that is set elsewhere.
pods_lost:
  meaning: >-
    The restart cost the pods in `lost_pods`. A module leaves the change in force, and a rollout takes it back.
  remedy: >-
    Read each pod's `reason`, and deal with it or drain the node before the next restart. `allow: [pods_lost]` accepts
    any loss.
pods_unverified:
  meaning: >-
    Nothing shows whether the pods survived the restart. The change stays in force.
  remedy: >-
    Look at the node's pods and at the kubelet's journal.
connection_lost:
  meaning: >-
    The connection to the node broke during the change, and the node was left to undo it.
  remedy: >-
    Run again once the node answers.
undone_by_node:
  meaning: >-
    The confirmation came too late, and the node had undone the change by itself.
  remedy: >-
    Run again, with a longer `timeout` if the node or the connection is slow.
shrink_after_trial:
  meaning: >-
    The trial raises allocatable. Pods that are scheduled into the extra room keep it from ending by itself. This
    warning is text only, and is not listed in `findings`.
  remedy: >-
    Cordon the node for the trial, or drain it before you end the trial.
will_not_survive:
  meaning: >-
    A wanted value stands only in a file that kubeadm, kubespray, nodeadm or MicroK8s writes anew. This is a warning.
  remedy: >-
    Put the value into that tool's configuration too, or run `configure` after each upgrade.
drift:
  meaning: >-
    A running value, a taint or a setting of koordlet differs from the policy. An audit counts that as an error.
  remedy: >-
    Run `configure`, or change the policy.
pending_restart:
  meaning: >-
    The files hold other eviction settings than the running kubelet, so its next restart changes them. This is a
    warning.
  remedy: >-
    Undo the edit, or put the values into the policy and run `configure`.
will_not_start:
  meaning: >-
    The kubelet would not start on its present files. An audit counts that as an error.
  remedy: >-
    Repair the files before anything restarts the kubelet.
stale_exec_start:
  meaning: >-
    The unit's `ExecStart` has changed beneath the collection's copy of it. This is a warning.
  remedy: >-
    Run `configure` to renew the copy.
undo_unfinished:
  meaning: >-
    The node undid a change alone, but left the kubelet running on it or could not take it out of a file. An audit
    counts that as an error.
  remedy: >-
    Deal with the reason that the message gives, and run `configure` or `kubelet_eviction` on the node.
undo_stopped:
  meaning: >-
    A trial is running, but the service that would end it is not. An audit counts that as an error.
  remedy: >-
    Run `configure` or `kubelet_eviction` on the node, which starts the service again.
trial_overdue:
  meaning: >-
    A trial or an unconfirmed change is past its time, and the undo service is not running. An audit counts that as an
    error.
  remedy: >-
    Run `configure` or `kubelet_eviction` on the node, which ends it.
