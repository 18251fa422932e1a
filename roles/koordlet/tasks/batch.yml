---
- name: Set how koordlet evicts  # noqa: run-once[task]
  headroom.eviction._role_koordlet:
  run_once: true
  register: koordlet_result
