---
# Rollouts by zone, with a soak and with drains. They need six workers, so this scenario has the whole lab to itself.
ansible:
  env:
    LAB_WORKERS: "6"
scenario:
  test_sequence: [destroy, create, verify, cleanup, destroy]
