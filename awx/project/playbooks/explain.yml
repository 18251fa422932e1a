---
- name: Run the collection's explain
  ansible.builtin.import_playbook: headroom.eviction.explain
