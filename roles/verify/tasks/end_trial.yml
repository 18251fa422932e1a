---
- name: End staged settings
  headroom.eviction._verify_end_trial:
  when: (verify_node_name | trim or inventory_hostname) in verify_cleanup.staged_nodes
  register: _verify_ended
