---
- name: Run the collection's drain
  ansible.builtin.import_playbook: headroom.eviction.drain
