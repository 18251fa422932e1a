---
- name: Report once, with the last batch
  when: ansible_play_hosts | last in ansible_play_batch
  run_once: true  # noqa: run-once[task]
  block:
    - name: Report
      headroom.eviction._report:
        role: alerts
      delegate_to: "{{ eviction_report_host | default('', true) | trim or inventory_hostname }}"
      register: alerts_report

    - name: Fail if the report calls for it
      headroom.eviction._verdict:
        verdict: "{{ alerts_report.failure or {} }}"
