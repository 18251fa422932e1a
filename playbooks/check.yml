---
- name: Check the run
  ansible.builtin.import_playbook: shared/preflight.yml
  vars:
    _eviction_playbook: check

- name: Check the policies
  hosts: "{{ query('headroom.eviction._run', 'hosts') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: headroom.eviction.check
        tasks_from: publish
        rolespec_validate: false

- name: Sum up
  ansible.builtin.import_playbook: shared/summary.yml
  vars:
    _eviction_reported: "{{ check_report.for_summary | default({}) }}"
