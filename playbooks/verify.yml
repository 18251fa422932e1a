---
- name: Run eviction drills
  ansible.builtin.import_playbook: shared/run.yml
  vars:
    _eviction_playbook: verify
