---
# A restarted kubelet admits its pods again. The tests bring their own pods, so there is nothing to converge.
scenario:
  name: admission
  test_sequence: [create, verify, cleanup, destroy]
ansible:
  playbooks:
    cleanup: ../_shared/restore_kubelets.yml
