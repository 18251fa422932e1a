---
- name: Recommend once every host has been read
  when: ansible_play_hosts | last in ansible_play_batch
  block:
    - name: Sample the nodes and recommend  # noqa: run-once[task]
      headroom.eviction._recommend_report:
      run_once: true
      register: recommend_report

    # Once, unaggregated and before failing: AWX drops per-host data, and aggregation adds up booleans.
    - name: Publish the policies  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          eviction_recommend: "{{ recommend_report.summary }}"
        aggregate: false
      run_once: true

    - name: Copy the files to eviction_report_host  # noqa: run-once[task]
      ansible.builtin.copy:
        src: "{{ recommend_report.transfer.src }}"
        dest: "{{ recommend_report.transfer.dest }}"
        mode: "0644"
      delegate_to: "{{ recommend_report.transfer.host | default(inventory_hostname) }}"
      run_once: true
      when: recommend_report.transfer is mapping

    - name: Fail if a node has no policy  # noqa: run-once[task]
      headroom.eviction._report_failure:
        report: recommend
      run_once: true
      when: recommend_report.failure is mapping
