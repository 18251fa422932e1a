---
- name: Lift the role's own cordon once the node is back, and wait for its workloads
  headroom.eviction._role_host:
    work: end
    turn: "{{ _maintenance_planned.plan.turns[inventory_hostname] | default({}) }}"
  register: maintenance_uncordon
