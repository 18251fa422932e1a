---
- name: Require the tasks before anything is drained
  ansible.builtin.assert:
    that: query('ansible.builtin.first_found', [maintenance_tasks], skip=true) | select('file') | list | length > 0
    fail_msg: maintenance_tasks is '{{ maintenance_tasks }}', which is no file. Name the tasks to run on a drained node.
    quiet: true

- name: Drain
  ansible.builtin.import_tasks: begin.yml

- name: Do the maintenance
  ansible.builtin.include_tasks: "{{ maintenance_tasks }}"

- name: Open the nodes again
  ansible.builtin.import_tasks: end.yml
