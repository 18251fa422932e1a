---
- name: Read the kubelet's files and signals
  headroom.eviction._audit_host:
  when: audit_read_hosts | bool
  register: _audit_host
