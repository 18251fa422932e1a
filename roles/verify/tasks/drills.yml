---
- name: Run the drills
  headroom.eviction._verify_drills:
  register: _verify_drills

- name: Keep the results
  ansible.builtin.set_fact:
    verify_results: "{{ _verify_drills.drills }}"
