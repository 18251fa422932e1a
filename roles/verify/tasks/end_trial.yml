---
- name: End staged settings
  headroom.eviction._verify_end_trial:
  when: inventory_hostname in verify_cleanup.staged_hosts
  register: _verify_ended
