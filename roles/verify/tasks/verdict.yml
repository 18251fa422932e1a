---
- name: Fail if a drill did
  headroom.eviction._report_failure:
    report: verify
  when: inventory_hostname in verify_report.failures
  register: _verify_verdict
