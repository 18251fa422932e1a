---
- name: Judge the policies  # noqa: run-once[task]
  headroom.eviction._report:
    role: check
  run_once: true
  register: check_report

- name: Deliver the report
  ansible.builtin.import_tasks: ../../audit/tasks/deliver.yml
  vars:  # noqa: var-naming[no-role-prefix]
    _eviction_artifact: eviction_check
    _eviction_report: "{{ check_report }}"
