---
- name: Measure the daemons and the kernel, and read the journals  # noqa: var-naming[no-role-prefix]
  headroom.eviction._read_host:
    role: recommend
  when: inventory_hostname in _eviction_resolved.run.visit
  register: _eviction_read
  ignore_errors: true  # If Ansible fails before our action runs, the report tells of that too.
