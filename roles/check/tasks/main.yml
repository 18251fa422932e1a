---
- name: Check once for all batches
  when: ansible_play_hosts | last in ansible_play_batch
  block:
    - name: Judge the policies  # noqa: run-once[task]
      headroom.eviction._check_report:
      run_once: true
      register: check_report

    - name: Publish the summary  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          eviction_check: "{{ check_report.summary }}"
        aggregate: false
      run_once: true

    - name: Copy the files to eviction_report_host  # noqa: run-once[task]
      ansible.builtin.copy:
        src: "{{ check_report.transfer.src }}"
        dest: "{{ check_report.transfer.dest }}"
        mode: "0644"
      delegate_to: "{{ check_report.transfer.host | default(inventory_hostname) }}"
      run_once: true
      when: check_report.transfer is mapping

    - name: Fail if the findings call for it  # noqa: run-once[task]
      headroom.eviction._report_failure:
        report: check
      run_once: true
      when: not check_report.passed
