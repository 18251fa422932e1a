---
- name: Check the run
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: &run
    _eviction_playbook: cleanup
  tasks:
    - name: Check the hosts and the variables  # noqa: run-once[task]
      headroom.eviction._run_open:
      run_once: true
      register: _eviction_run
      tags: always

- name: Clear up after cancelled drills
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - name: Remove leftovers
      ansible.builtin.import_role:
        name: headroom.eviction.verify
        tasks_from: remove

    - name: End staged settings
      block:
        - name: End the trial
          ansible.builtin.import_role:
            name: headroom.eviction.verify
            tasks_from: end_trial
      rescue:
        - name: Leave the failure to the summary
          ansible.builtin.meta: noop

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
