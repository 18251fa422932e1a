---
- name: Read the API and report  # noqa: run-once[task]
  headroom.eviction._report:
    role: explain
  run_once: true
  register: explain_report

- name: Deliver the report
  ansible.builtin.import_tasks: ../../audit/tasks/deliver.yml
  vars:  # noqa: var-naming[no-role-prefix]
    _eviction_artifact: eviction_explain
    _eviction_report: "{{ explain_report }}"
