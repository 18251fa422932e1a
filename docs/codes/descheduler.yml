---
descheduler_not_found:
  meaning: >-
    No descheduler runs in `namespace`. With `state: absent` this is a warning.
  remedy: >-
    Check `namespace` and `name`.
ambiguous_descheduler:
  meaning: >-
    Several deschedulers run in the namespace.
  remedy: >-
    Choose one with `name`.
policy_not_found:
  meaning: >-
    The ConfigMap lacks the policy's key.
  remedy: >-
    Check the workload's `--policy-config-file` and the volume behind it.
profile_not_found:
  meaning: >-
    `profile` does not pick exactly one profile of the policy.
  remedy: >-
    Give one of the names in the message.
unsupported_policy:
  meaning: >-
    The document is not a `descheduler/v1alpha2` policy.
  remedy: >-
    Convert it to that version.
invalid_policy:
  meaning: >-
    The descheduler would not start on the policy.
  remedy: >-
    Correct the plugin or argument that the message names.
degradation_unsupported:
  meaning: >-
    The descheduler cannot evict a pod that no other node suits.
  remedy: >-
    Use `pod_evict` with `only: misplaced` and `degradation_allowed: true`.
deployment_paused:
  meaning: >-
    The Deployment is paused and could not be restarted, so nothing was written.
  remedy: >-
    Resume its rollout.
unknown_plugin:
  meaning: >-
    This guard fires when the policy names a plugin that the official build lacks.
  remedy: >-
    Correct the name, or name the code in `allow` for a build of your own.
plugin_idle:
  meaning: >-
    A plugin is not enabled, or matches nothing. This is a warning.
  remedy: >-
    Enable it, or correct its arguments.
limit_zero:
  meaning: >-
    A limit of `0` allows no eviction. This is a warning.
  remedy: >-
    Write `unlimited` to remove a limit.
key_ignored:
  meaning: >-
    The descheduler silently drops a part of the policy: a key that its release lacks, the earlier values of a repeated
    key, any YAML document after the first, a `disabled` list, the extension points `presort` and `sort`, a second
    `pluginConfig` entry for one plugin, `podProtections.config` without `PodsWithPVC`, or on 0.35 a
    `namespaceLabelSelector` with only `matchExpressions`. This is a warning.
  remedy: >-
    Move, correct or remove it. The finding gives its path and, if it can, the nearest key, the place where it belongs
    or the release that brought it.
protection_blocks_all:
  meaning: >-
    From 0.35.0, `PodsWithoutPDB` or `ignorePodsWithoutPDB` spares every pod, as the descheduler loads no budgets
    outside a dry run ([upstream report](https://github.com/kubernetes-sigs/descheduler/issues/1882)). This is a
    warning.
  remedy: >-
    Remove that protection.
evicts_cordoned:
  meaning: >-
    `RemovePodsViolatingNodeTaints` acts on a cordon, so every cordoned node is emptied. This is a warning.
  remedy: >-
    Give the task `node_taints`, without `include_cordon`.
unknown_argument:
  meaning: >-
    A plugin that the module does not edit has an argument that 0.36 lacks, and the release is newer or unknown. This is
    a warning.
  remedy: >-
    Check the argument against your release.
descheduler_idle:
  meaning: >-
    The descheduler is suspended, scaled to zero or in dry run. This is a warning.
  remedy: >-
    Start it if it is meant to evict.
no_reader:
  meaning: >-
    No workload reads the ConfigMap. This is a warning.
  remedy: >-
    Check that it is the right one.
