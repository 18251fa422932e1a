---
- name: Set the kubelet's eviction settings
  headroom.eviction._role_kubelet:
  register: kubelet_result
