---
- name: Run the collection's alerts
  ansible.builtin.import_playbook: headroom.eviction.alerts
