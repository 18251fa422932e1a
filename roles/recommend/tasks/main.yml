---
- name: Read the hosts
  ansible.builtin.import_tasks: read.yml

- name: Recommend
  ansible.builtin.import_tasks: report.yml
