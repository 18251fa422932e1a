---
- name: Restore the workers
  ansible.builtin.import_playbook: headroom.eviction.revert
  vars:
    eviction_hosts: workers
    eviction_batch_size: 100%
