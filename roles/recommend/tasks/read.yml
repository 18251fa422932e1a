---
- name: Measure the daemons and the kernel, and read the journals
  headroom.eviction._recommend_host:
  when: recommend_read_hosts | bool
  register: _recommend_host
