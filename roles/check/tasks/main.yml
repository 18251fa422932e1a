---
- name: Report once, with the last batch
  when: ansible_play_hosts | last in ansible_play_batch
  block:
    - name: Report
      ansible.builtin.import_tasks: publish.yml
      vars:  # noqa: var-naming[no-role-prefix]
        _eviction_has_summary: false

    - name: Fail if the report calls for it  # noqa: run-once[task]
      headroom.eviction._verdict:
        verdict: "{{ check_report.failure }}"
      run_once: true
      when: check_report.failure is mapping
