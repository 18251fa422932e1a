---
- name: Report once every host has been read
  when: ansible_play_hosts | last in ansible_play_batch
  block:
    - name: Report  # noqa: run-once[task]
      headroom.eviction._audit_report:
      run_once: true
      register: audit_report

    # Once, unaggregated and before failing: AWX drops per-host data, and aggregation adds up booleans.
    - name: Publish the summary  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          eviction_audit: "{{ audit_report.summary }}"
        aggregate: false
      run_once: true

    - name: Copy the files to eviction_report_host  # noqa: run-once[task]
      ansible.builtin.copy:
        src: "{{ audit_report.transfer.src }}"
        dest: "{{ audit_report.transfer.dest }}"
        mode: "0644"
      delegate_to: "{{ audit_report.transfer.host | default(inventory_hostname) }}"
      run_once: true
      when: audit_report.transfer is mapping

    - name: Fail if the findings call for it  # noqa: run-once[task]
      headroom.eviction._report_failure:
        report: audit
      run_once: true
      when: not audit_report.passed
