---
# eviction_policy through every playbook, on hosts that are not named after their Nodes.
scenario:
  name: policy
  test_sequence: [create, verify, destroy]
