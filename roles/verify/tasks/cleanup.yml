---
- name: Remove what drills left in the cluster
  ansible.builtin.import_tasks: remove.yml

- name: End staged settings
  ansible.builtin.import_tasks: end_trial.yml
