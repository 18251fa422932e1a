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

- name: Finish
  hosts: "{{ query('headroom.eviction._run', 'started') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: End the run  # noqa: run-once[task]
      headroom.eviction._finish:
        run: "{{ _eviction_resolved.run }}"
        plan: "{{ lookup('headroom.eviction._run', 'plan') }}"
        outcomes: "{{ lookup('headroom.eviction._run', 'outcomes') }}"
        report: "{{ verify_report.for_summary | default({}) }}"
        delivery: "{{ _eviction_copied | default({}) }}"
      run_once: true
      register: _eviction_finished

- name: Sum up
  ansible.builtin.import_playbook: shared/verdict.yml
