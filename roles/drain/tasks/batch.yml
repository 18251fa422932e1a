---
- name: Find what is asked
  ansible.builtin.import_tasks: resolve.yml

- name: Evict the pods  # noqa: run-once[task]
  headroom.eviction._role_batch:
    run: "{{ _eviction_resolved.run }}"
    checks: "{{ _eviction_resolved.run.visit | map('extract', hostvars, '_eviction_checked') | list }}"
  run_once: true
  register: drain_result
