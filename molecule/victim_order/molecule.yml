---
# The forecast's order of victims for processes and for disk space is the one that the real kubelet logs.
scenario:
  test_sequence: [create, verify, cleanup, destroy]
ansible:
  playbooks:
    cleanup: ../_shared/restore_kubelets.yml
