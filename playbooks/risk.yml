---
- name: Tell which workloads go first
  ansible.builtin.import_playbook: shared/report.yml
  vars:
    _eviction_playbook: risk
