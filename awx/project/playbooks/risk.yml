---
- name: Run the collection's risk
  ansible.builtin.import_playbook: headroom.eviction.risk
