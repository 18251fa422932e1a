---
# The roles taints, koordlet and maintenance import this file too.
- name: Read the hosts' variables  # noqa: run-once[task] var-naming[no-role-prefix]
  headroom.eviction._resolve:
    role: "{{ role_name }}"
    together: "{{ _maintenance_together | default(false) }}"
  run_once: true
  register: _eviction_resolved

- name: Find each host's Node  # noqa: var-naming[no-role-prefix]
  headroom.eviction._check:
    name: "{{ role_name }}"
    job: "{{ _eviction_resolved.run.jobs[inventory_hostname] if inventory_hostname in _eviction_resolved.run.visit else {} }}"
  register: _eviction_checked
