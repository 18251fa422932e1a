---
- name: Deliver the report
  ansible.builtin.import_tasks: ../../audit/tasks/deliver.yml
  vars:  # noqa: var-naming[no-role-prefix]
    _eviction_artifact: eviction_verify
    _eviction_report: "{{ verify_report }}"
