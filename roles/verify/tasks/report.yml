---
- name: Publish the report
  ansible.builtin.import_tasks: publish.yml

- name: Give the verdict
  ansible.builtin.import_tasks: verdict.yml
