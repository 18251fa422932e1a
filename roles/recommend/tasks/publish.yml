---
- name: Sample the nodes and recommend  # noqa: run-once[task]
  headroom.eviction._report:
    role: recommend
  run_once: true
  register: recommend_report

- name: Deliver the report
  ansible.builtin.import_tasks: ../../audit/tasks/deliver.yml
  vars:  # noqa: var-naming[no-role-prefix]
    _eviction_artifact: eviction_recommend
    _eviction_report: "{{ recommend_report }}"
