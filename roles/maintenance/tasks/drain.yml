---
- name: Drain the node
  headroom.eviction._role_host:
    work: begin
    turn: "{{ _maintenance_planned.plan.turns[inventory_hostname] }}"
  register: maintenance_drain

- name: Leave the node alone once another has failed
  ansible.builtin.meta: end_host
  when: maintenance_drain.halted is defined
