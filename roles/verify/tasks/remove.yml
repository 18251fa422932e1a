---
- name: Join the batch  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    _eviction_joined: "{{ role_uuid }}"

- name: Find the Nodes
  ansible.builtin.import_tasks: ../../kubelet/tasks/find_nodes.yml

- name: Remove what drills left in the cluster  # noqa: run-once[task]
  headroom.eviction._verify_cleanup:
  run_once: true
  register: verify_cleanup
