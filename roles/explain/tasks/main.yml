---
- name: Check the variables  # noqa: run-once[task] var-naming[no-role-prefix]
  headroom.eviction._resolve:
    role: explain
  run_once: true
  register: _eviction_resolved

- name: Read the hosts
  ansible.builtin.import_tasks: read.yml

- name: Report once, with the last batch
  when: ansible_play_hosts | last in ansible_play_batch
  block:
    - name: Report
      ansible.builtin.import_tasks: publish.yml
      vars:  # noqa: var-naming[no-role-prefix]
        _eviction_has_summary: false

    - name: Fail if the report calls for it  # noqa: run-once[task]
      headroom.eviction._verdict:
        verdict: "{{ explain_report.failure }}"
      run_once: true
      when: explain_report.failure is mapping
