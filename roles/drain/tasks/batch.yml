---
- name: Find the Nodes
  ansible.builtin.import_tasks: ../../kubelet/tasks/find_nodes.yml

- name: Evict the pods  # noqa: run-once[task]
  headroom.eviction._role_drain:
  run_once: true
  register: drain_result
