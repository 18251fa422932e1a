---
- name: Check the run
  ansible.builtin.import_playbook: preflight.yml

- name: Work on the nodes
  ansible.builtin.import_playbook: turns.yml

- name: Sum up
  ansible.builtin.import_playbook: summary.yml
