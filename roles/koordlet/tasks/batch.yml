---
- name: Find what is asked
  ansible.builtin.import_tasks: ../../drain/tasks/resolve.yml

- name: Set how koordlet evicts  # noqa: run-once[task]
  headroom.eviction._role_batch:
    run: "{{ _eviction_resolved.run }}"
    checks: "{{ _eviction_resolved.run.visit | map('extract', hostvars, '_eviction_checked') | list }}"
  run_once: true
  register: koordlet_result
