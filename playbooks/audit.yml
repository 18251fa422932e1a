---
- name: Check the run
  ansible.builtin.import_playbook: shared/preflight.yml
  vars:
    _eviction_playbook: audit

- name: Read the hosts
  hosts: "{{ query('headroom.eviction._run', 'visit') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Read a host
      ansible.builtin.import_role:
        name: headroom.eviction.audit
        tasks_from: read
        rolespec_validate: false

- name: Audit eviction settings
  hosts: "{{ query('headroom.eviction._run', 'hosts') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: headroom.eviction.audit
        tasks_from: publish
        rolespec_validate: false

- name: Sum up
  ansible.builtin.import_playbook: shared/summary.yml
  vars:
    _eviction_reported: "{{ audit_report.for_summary | default({}) }}"
