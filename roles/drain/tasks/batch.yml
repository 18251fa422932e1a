---
- name: Evict the pods  # noqa: run-once[task]
  headroom.eviction._role_drain:
  run_once: true
  register: drain_result
