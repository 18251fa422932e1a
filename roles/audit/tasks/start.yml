---
- name: Check the variables and start the clock  # noqa: run-once[task]
  headroom.eviction._audit_start:
  run_once: true
  register: _audit_start
