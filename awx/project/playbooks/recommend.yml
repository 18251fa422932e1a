---
- name: Run the collection's recommend
  ansible.builtin.import_playbook: headroom.eviction.recommend
