---
- name: Set the kubelet's eviction settings
  headroom.eviction._rollout_kubelet:
  register: kubelet_result
  notify: "{{ _eviction_plan.handlers }}"
