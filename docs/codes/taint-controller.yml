---
controller_off:
  meaning: >-
    The taint eviction controller, or one of Karmada's switches, is off, so NoExecute taints evict nothing. A drill
    fails with it. For Karmada it is a warning, and with `wait` a guard.
  remedy: >-
    Switch it on with `taint_eviction_controller`, or set the flags of Karmada's controller manager that
    `controller.off` names.
evictions_unknown:
  meaning: >-
    This guard refuses to switch the controller on without cluster access, as nothing shows which pods it would delete.
  remedy: >-
    Give the task cluster access, or name the code in `allow`.
not_running:
  meaning: >-
    This guard fires when a program does not run with the flags of its manifest even before the change.
  remedy: >-
    Repair the static pod first, or name the code in `allow`.
manifest_not_found:
  meaning: >-
    The host has no such static pod.
  remedy: >-
    Run on a control plane host, or set `manifests_dir`.
duplicate_manifest:
  meaning: >-
    Two files define the static pod, such as a manifest and its `.bak` copy.
  remedy: >-
    Move the copy out of the folder.
not_separate:
  meaning: >-
    There is no switch before 1.29, or while the gate `SeparateTaintEvictionController` is off.
  remedy: >-
    Upgrade, or switch the gate on.
component_failed:
  meaning: >-
    The control plane program did not come up and stay up, so its manifest was restored.
  remedy: >-
    Read the end of its log in the message. If `recovered` is false, see to the host first.
control_plane_hidden:
  meaning: >-
    The API shows no controller manager, as on a managed control plane, so `enabled` is null.
  remedy: >-
    Run a drill of kind `taint`, which finds out by trying.
managers_disagree:
  meaning: >-
    The controller managers have different flags, so the behaviour depends on which one leads.
  remedy: >-
    Run `taint_eviction_controller` on every control plane host.
api_servers_disagree:
  meaning: >-
    The API servers give new pods different default tolerations.
  remedy: >-
    Run `taint_eviction_controller` on every control plane host.
