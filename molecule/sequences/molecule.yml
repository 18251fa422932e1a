---
# Random sequences of changes and failures. Each begins on an untouched worker, so there is nothing to converge.
scenario:
  name: sequences
  test_sequence: [create, verify, cleanup, destroy]
ansible:
  playbooks:
    cleanup: ../_shared/restore_kubelets.yml
