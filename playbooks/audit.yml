---
- name: Audit eviction settings
  ansible.builtin.import_playbook: shared/read_and_report.yml
  vars:
    _eviction_playbook: audit
