---
- name: Run the collection's check
  ansible.builtin.import_playbook: headroom.eviction.check
