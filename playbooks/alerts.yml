---
- name: Write the rules for Prometheus
  ansible.builtin.import_playbook: shared/report.yml
  vars:
    _eviction_playbook: alerts
