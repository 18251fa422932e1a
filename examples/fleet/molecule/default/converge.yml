---
- name: Roll the policies out, as in production
  ansible.builtin.import_playbook: headroom.eviction.configure
  vars:
    eviction_hosts: pools
