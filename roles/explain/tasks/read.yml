---
- name: Read the kubelet's and the kernel's journal
  headroom.eviction._explain_host:
  register: _explain_host
