---
- name: Drain the node
  headroom.eviction._role_maintenance:
    state: evicted
  register: maintenance_drain
