---
# Someone is waiting for the answer about one pod, so without an inventory it takes a single task.
- name: Explain the terminations of pods
  ansible.builtin.import_playbook: >-
    shared/{{ 'report' if explain_pod is defined and not groups['all'] else 'read_and_report' }}.yml
  vars:
    _eviction_playbook: explain
