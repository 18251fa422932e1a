---
- name: Recommend a policy for each pool
  ansible.builtin.import_playbook: shared/read_and_report.yml
  vars:
    _eviction_playbook: recommend
