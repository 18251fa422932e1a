---
- name: Run the collection's revert
  ansible.builtin.import_playbook: headroom.eviction.revert
