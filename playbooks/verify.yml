---
- name: Check the run
  ansible.builtin.import_playbook: shared/preflight.yml
  vars:
    _eviction_playbook: verify

- name: Run eviction drills
  ansible.builtin.import_playbook: shared/turns.yml
  vars:
    _eviction_playbook: verify

- name: Report on the drills
  hosts: "{{ query('headroom.eviction._run', 'hosts') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Report on all drills  # noqa: run-once[task]
      headroom.eviction._report:
        role: verify
        run: "{{ _eviction_resolved.run }}"
        outcomes: "{{ lookup('headroom.eviction._run', 'outcomes') }}"
      run_once: true
      register: verify_report

    - name: Publish the report
      ansible.builtin.import_role:
        name: headroom.eviction.verify
        tasks_from: deliver
        rolespec_validate: false

- name: Sum up
  ansible.builtin.import_playbook: shared/summary.yml
  vars:
    _eviction_reported: "{{ verify_report.for_summary | default({}) }}"
