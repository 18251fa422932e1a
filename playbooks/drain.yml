---
- name: Drain nodes
  ansible.builtin.import_playbook: shared/run.yml
  vars:
    _eviction_playbook: drain
