---
- name: Set the taints  # noqa: run-once[task]
  headroom.eviction._role_taints:
  run_once: true
  register: taints_result
