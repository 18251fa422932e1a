---
- name: See which hosts are not named after a Node  # noqa: run-once[task] var-naming[no-role-prefix]
  headroom.eviction._find_unnamed:
  run_once: true
  register: _eviction_unnamed

- name: Run the drills
  headroom.eviction._verify_drills:
  register: _verify_drills

- name: Keep the results
  ansible.builtin.set_fact:
    verify_results: "{{ _verify_drills.drills }}"
