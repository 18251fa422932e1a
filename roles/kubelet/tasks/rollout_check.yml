---
- name: Check the kubelet's eviction settings
  headroom.eviction._rollout_kubelet:
  register: kubelet_result
