---
- name: Check the run
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: &run
    _eviction_playbook: drain
  tasks:
    - name: Check the hosts and the variables  # noqa: run-once[task]
      headroom.eviction._run_open:
      run_once: true
      register: _eviction_run
      tags: always

- name: Drain nodes
  hosts: "{{ eviction_hosts | default('all', true) }}"
  serial: "{{ eviction_batch_size | default('100%', true) }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars: *run
  tasks:
    - name: Drain a batch
      ansible.builtin.import_role:
        name: headroom.eviction.drain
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
