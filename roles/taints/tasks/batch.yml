---
- name: Find the Nodes
  ansible.builtin.import_tasks: ../../kubelet/tasks/find_nodes.yml

- name: Set the taints  # noqa: run-once[task]
  headroom.eviction._role_taints:
  run_once: true
  register: taints_result
