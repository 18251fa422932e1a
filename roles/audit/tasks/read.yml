---
- name: Read the kubelet's files and signals  # noqa: var-naming[no-role-prefix]
  headroom.eviction._read_host:
    role: audit
  when: inventory_hostname in _eviction_resolved.run.visit
  register: _eviction_read
  ignore_errors: true  # If Ansible fails before our action runs, the report tells of that too.
