---
- name: Join the batch  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    _eviction_joined: "{{ role_uuid }}"

- name: Remove what drills left in the cluster  # noqa: run-once[task]
  headroom.eviction._verify_cleanup:
  run_once: true
  register: verify_cleanup
