---
- name: Report on all drills  # noqa: run-once[task]
  headroom.eviction._report:
    role: verify
  delegate_to: "{{ eviction_report_host | default('', true) | trim or inventory_hostname }}"
  run_once: true
  register: verify_report

- name: Fail if a drill did
  headroom.eviction._verdict:
    verdict: "{{ verify_report.failures.get(inventory_hostname, {}) }}"
