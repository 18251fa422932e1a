---
# A node under a drill takes no new pods, so the nodes take turns unless the user has set a batch size.
- name: Run the drills
  headroom.eviction._role_host:
    work: verify
  throttle: "{{ verify_batch_size | default(1 if ansible_play_batch == ansible_play_hosts else 0, true) | int }}"
  register: _verify_drills

- name: Keep the results
  ansible.builtin.set_fact:
    verify_results: "{{ _verify_drills.drills }}"
