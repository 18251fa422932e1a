---
- name: Find what is asked
  ansible.builtin.import_tasks: ../../drain/tasks/resolve.yml

- name: Plan the batches  # noqa: run-once[task]
  headroom.eviction._plan:
    run: "{{ _eviction_resolved.run }}"
    checks: "{{ _eviction_resolved.run.visit | map('extract', hostvars, '_eviction_checked') | list }}"
  run_once: true
  register: _maintenance_planned

- name: Fail the hosts that are refused
  headroom.eviction._verdict:
    verdict: "{{ _maintenance_planned.refusals[inventory_hostname] }}"
  when: inventory_hostname in _maintenance_planned.refusals

- name: Leave the others alone after a refusal
  ansible.builtin.meta: end_host
  when: _maintenance_planned.plan.batches | length == 0
