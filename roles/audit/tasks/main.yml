---
- name: Start
  ansible.builtin.import_tasks: start.yml

- name: Read the hosts
  ansible.builtin.import_tasks: read.yml

- name: Report
  ansible.builtin.import_tasks: report.yml
