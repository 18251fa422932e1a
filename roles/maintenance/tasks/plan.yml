---
- name: Find what is asked
  ansible.builtin.import_tasks: ../../drain/tasks/resolve.yml

- name: Plan the batches  # noqa: run-once[task]
  headroom.eviction._plan:
    run: "{{ _eviction_resolved.run }}"
    checks: "{{ _eviction_resolved.run.visit | map('extract', hostvars, '_eviction_checked') | list }}"
  run_once: true
  register: _maintenance_planned

- name: See that the host is not refused
  headroom.eviction._verdict:
    verdict: "{{ _maintenance_planned.refusals.get(inventory_hostname, {}) }}"

- name: Leave the others alone after a refusal
  ansible.builtin.meta: end_host
  when: _maintenance_planned.plan.batches | length == 0
