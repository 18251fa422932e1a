---
- name: Remove what drills left, and end their staged settings
  headroom.eviction._role_host:
    work: cleanup
