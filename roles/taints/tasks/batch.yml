---
- name: Find the Nodes
  ansible.builtin.import_tasks: ../../kubelet/tasks/find_nodes.yml

- name: Set the taints
  ansible.builtin.import_tasks: set.yml
