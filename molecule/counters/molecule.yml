---
# The thresholds for inodes and processes. Both are far away on a shared host, so the drills stage nearer ones.
scenario:
  name: counters
  test_sequence: [create, converge, verify, cleanup, destroy]
