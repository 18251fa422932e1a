---
- name: Run the collection's configure
  ansible.builtin.import_playbook: headroom.eviction.configure
