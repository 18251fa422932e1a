---
- name: Set the kubelet's eviction settings
  headroom.eviction._role_host:
    work: kubelet
  register: kubelet_result
