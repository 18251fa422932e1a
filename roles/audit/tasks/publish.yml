---
- name: Report  # noqa: run-once[task]
  headroom.eviction._report:
    role: audit
  run_once: true
  register: audit_report

- name: Deliver the report
  ansible.builtin.import_tasks: deliver.yml
  vars:  # noqa: var-naming[no-role-prefix]
    _eviction_artifact: eviction_audit
    _eviction_report: "{{ audit_report }}"
