---
- name: Remove what a failed test left
  ansible.builtin.import_playbook: headroom.eviction.cleanup
  vars:
    eviction_hosts: workers

- name: Leave the lab as it was
  ansible.builtin.import_playbook: ../_shared/restore_kubelets.yml
