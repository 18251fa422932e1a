---
# Every role that reads its hosts for a report imports this file.
- name: Check the variables  # noqa: run-once[task] var-naming[no-role-prefix]
  headroom.eviction._report:
    role: "{{ role_name }}"
    prepare: true
  run_once: true
  register: _eviction_resolved

- name: Read the host  # noqa: var-naming[no-role-prefix]
  headroom.eviction._read_host:
    role: "{{ role_name }}"
    wanted: "{{ inventory_hostname in _eviction_resolved.visit }}"
  register: _eviction_read
  ignore_errors: true  # If Ansible fails before our action runs, the report tells of that too.
