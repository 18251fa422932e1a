---
# Nothing changes until every host has passed its checks, and the first failure halts the rollout.
# A host that fails is rescued only so that the last play can sum up. That play then fails the run.
- name: Check every host before changing any
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: false
  check_mode: true
  vars: &run
    _eviction_playbook: configure
  tasks:
    - name: Check the hosts and the variables  # noqa: run-once[task]
      headroom.eviction._run_open:
      run_once: true
      register: _eviction_run
      tags: always

    - name: Check the kubelets
      block:
        - &kubelet
          name: Set the kubelet
          ansible.builtin.import_role:
            name: headroom.eviction.kubelet
            rolespec_validate: false
      rescue:
        - name: Leave the failure to the summary
          ansible.builtin.meta: noop

    - &taints
      name: Set the taints
      ansible.builtin.import_role:
        name: headroom.eviction.taints
        tasks_from: batch

    - &koordlet
      name: Set koordlet
      ansible.builtin.import_role:
        name: headroom.eviction.koordlet
        tasks_from: batch

- name: Change the kubelets, a canary first and the control planes last
  hosts: "{{ query('headroom.eviction._hosts', 'kubelets') }}"
  serial: "{{ query('headroom.eviction._hosts', 'serial') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: false
  vars: *run
  tasks:
    - name: Change a batch
      block:
        - *kubelet
      rescue:
        - name: Keep the host for the summary
          ansible.builtin.meta: clear_host_errors

        - name: Halt the rollout
          ansible.builtin.meta: end_play

- name: Set taints and koordlet
  hosts: "{{ query('headroom.eviction._hosts', 'cluster') }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - *taints
    - *koordlet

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
