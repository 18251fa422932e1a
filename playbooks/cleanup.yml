---
- name: Clear up after cancelled drills
  ansible.builtin.import_playbook: shared/run.yml
  vars:
    _eviction_playbook: cleanup
