---
- name: Report on all drills  # noqa: run-once[task]
  headroom.eviction._report:
    role: verify
  run_once: true
  register: verify_report

- name: Publish the report
  ansible.builtin.import_tasks: deliver.yml
  vars:  # noqa: var-naming[no-role-prefix]
    _eviction_has_summary: false

- name: Fail if a drill did
  headroom.eviction._verdict:
    verdict: "{{ verify_report.failures[inventory_hostname] }}"
  when: inventory_hostname in verify_report.failures
