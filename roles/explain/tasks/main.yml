---
- name: Read the hosts
  ansible.builtin.import_tasks: read.yml

- name: Explain
  ansible.builtin.import_tasks: report.yml
