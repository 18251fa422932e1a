---
# Every role that reports imports this file.
# Once, unaggregated and before failing: AWX drops per-host data, and aggregation adds up booleans.
- name: Publish the summary  # noqa: run-once[task]
  ansible.builtin.set_stats:
    data: "{{ {_eviction_artifact: _eviction_report.summary} }}"
    aggregate: false
  run_once: true
  when: _eviction_report.summary is defined

- name: Copy the files to eviction_report_host  # noqa: run-once[task] var-naming[no-role-prefix]
  ansible.builtin.copy:
    src: "{{ _eviction_report.transfer.src }}"
    dest: "{{ _eviction_report.transfer.dest }}"
    mode: "0644"
    backup: "{{ _eviction_artifact == 'eviction_recommend' }}"  # A person may have edited a policy's file there.
  delegate_to: "{{ _eviction_report.transfer.host | default(inventory_hostname) }}"
  run_once: true
  when: _eviction_report.transfer is mapping
  register: _eviction_copied
  # A playbook tells of a failure in its summary.
  ignore_errors: "{{ _eviction_has_summary | default(true) }}"
  ignore_unreachable: "{{ _eviction_has_summary | default(true) }}"
