---
unsupported_setting:
  meaning: >-
    The target of `policy_render` cannot hold a setting or a part of the policy.
  remedy: >-
    Leave it out with `without` or `parts`, and set it in another way.
capacity_required:
  meaning: >-
    A reservation follows a formula, and the capacity lacks what that needs.
  remedy: >-
    Give `capacity`, with `pods` for the formulas `eks` and `aks`.
base_required:
  meaning: >-
    The rendered result would displace settings or taints that `base` does not show.
  remedy: >-
    Give the pool's present configuration as `base`, or `base={}` if it has none.
nothing_to_render:
  meaning: >-
    The chosen parts of the policy are empty.
  remedy: >-
    Check the policy, `parts` and `without`.
