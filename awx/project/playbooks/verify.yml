---
- name: Run the collection's verify
  ansible.builtin.import_playbook: headroom.eviction.verify
