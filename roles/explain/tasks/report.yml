---
- name: Report once every host has been read
  when: ansible_play_hosts | last in ansible_play_batch
  block:
    - name: Read the API and report  # noqa: run-once[task]
      headroom.eviction._explain_report:
      run_once: true
      register: explain_report

    # Once, unaggregated and before failing: AWX drops per-host data, and aggregation adds up booleans.
    - name: Publish the summary  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          eviction_explain: "{{ explain_report.summary }}"
        aggregate: false
      run_once: true

    - name: Copy the files to eviction_report_host  # noqa: run-once[task]
      ansible.builtin.copy:
        src: "{{ explain_report.transfer.src }}"
        dest: "{{ explain_report.transfer.dest }}"
        mode: "0644"
      delegate_to: "{{ explain_report.transfer.host | default(inventory_hostname) }}"
      run_once: true
      when: explain_report.transfer is mapping

    - name: Fail if a node could not be looked at  # noqa: run-once[task]
      headroom.eviction._report_failure:
        report: explain
      run_once: true
      when: explain_report.failure is mapping
