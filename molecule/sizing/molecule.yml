---
# The recommended policy for a node with a daemon of known size, through check and configure.
scenario:
  name: sizing
  test_sequence: [create, verify, destroy]
