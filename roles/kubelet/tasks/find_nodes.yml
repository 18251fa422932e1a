---
# The roles taints, drain and verify import this file, so that all find a host's Node as role kubelet does.
- name: See which hosts are not named after a Node  # noqa: run-once[task] var-naming[no-role-prefix]
  headroom.eviction._find_unnamed:
  run_once: true
  register: _eviction_unnamed

- name: Ask those hosts which Node they are  # noqa: var-naming[no-role-prefix]
  headroom.eviction._find_node:
  when: inventory_hostname in _eviction_unnamed.hosts | default([inventory_hostname])
  register: _eviction_node
