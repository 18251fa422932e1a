---
- name: Check the run
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: &run
    _eviction_playbook: explain
  tasks:
    - name: Check the hosts and the variables  # noqa: run-once[task]
      headroom.eviction._run_open:
      run_once: true
      register: _eviction_run
      tags: always

- name: Read the hosts
  hosts: "{{ query('headroom.eviction._hosts', 'visit') }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - name: Read a host
      ansible.builtin.import_role:
        name: headroom.eviction.explain
        tasks_from: read
        rolespec_validate: false

- name: Explain the endings of pods
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - name: Explain
      ansible.builtin.import_role:
        name: headroom.eviction.explain
        tasks_from: report
        rolespec_validate: false

- name: Sum up
  hosts: "{{ query('headroom.eviction._hosts', 'summary') }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - name: Say what became of each host  # noqa: run-once[task]
      headroom.eviction._run_close:
      run_once: true
      tags: always
