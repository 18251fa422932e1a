---
- name: Lift the role's own cordon once the node is Ready
  headroom.eviction._role_maintenance:
    state: uncordoned
  register: maintenance_uncordon
