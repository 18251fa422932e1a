---
- name: Run the collection's cleanup
  ansible.builtin.import_playbook: headroom.eviction.cleanup
