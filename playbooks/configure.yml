---
- name: Roll the policy out
  ansible.builtin.import_playbook: shared/run.yml
  vars:
    _eviction_playbook: configure
