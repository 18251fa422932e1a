---
- name: Check the policies
  ansible.builtin.import_playbook: shared/report.yml
  vars:
    _eviction_playbook: check
