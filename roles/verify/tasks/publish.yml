---
- name: Report on all drills  # noqa: run-once[task]
  headroom.eviction._verify_report:
  run_once: true
  register: verify_report

- name: Publish the summary  # noqa: run-once[task]
  ansible.builtin.set_stats:
    data:
      eviction_verify: "{{ verify_report.summary }}"
    aggregate: false
  run_once: true

- name: Copy the files to eviction_report_host  # noqa: run-once[task]
  ansible.builtin.copy:
    src: "{{ verify_report.transfer.src }}"
    dest: "{{ verify_report.transfer.dest }}"
    mode: "0644"
  delegate_to: "{{ verify_report.transfer.host | default(inventory_hostname) }}"
  run_once: true
  when: verify_report.transfer is mapping
