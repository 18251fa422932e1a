---
- name: Check the run
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: &run
    _eviction_playbook: verify
  tasks:
    - name: Check the hosts and the variables  # noqa: run-once[task]
      headroom.eviction._run_open:
      run_once: true
      register: _eviction_run
      tags: always

# A node under a drill takes no new pods, so by default nodes take turns. In check mode they need not.
- name: Run eviction drills
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: *run
  serial: "{{ '100%' if ansible_check_mode else verify_batch_size | default(1, true) }}"
  tasks:
    - name: Drill, unless a variable is wrong
      block:
        - name: Drill
          ansible.builtin.import_role:
            name: headroom.eviction.verify
            tasks_from: drills
            rolespec_validate: false
      rescue:
        - name: Keep the host for the summary
          ansible.builtin.meta: clear_host_errors

        - name: Stop drilling
          ansible.builtin.meta: end_play

- name: Report on the drills
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: headroom.eviction.verify
        tasks_from: publish
      when: verify_results is defined

- name: Name the hosts whose drills failed
  hosts: "{{ query('headroom.eviction._hosts', 'failed_drills') }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - name: Give the verdict
      block:
        - name: Fail the hosts whose drills failed
          ansible.builtin.import_role:
            name: headroom.eviction.verify
            tasks_from: verdict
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
