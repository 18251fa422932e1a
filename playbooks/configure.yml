---
# Nothing changes until every host has passed its checks, and the first failure halts the rollout.
# A host that fails is rescued only so that the last play can sum up. That play then fails the run.
- name: Check the run
  hosts: "{{ eviction_hosts | default('all', true) }}"
  strategy: linear
  gather_facts: false
  vars: &run
    _eviction_playbook: configure
  tasks:
    - name: Give each host a result, as those without a kubelet policy are left out  # noqa: run-once[task]
      ansible.builtin.set_fact:
        kubelet_result: {changed: false, skipped: true}
      run_once: true
      tags: always

    - name: Check the hosts and the variables  # noqa: run-once[task]
      headroom.eviction._run_open:
      run_once: true
      register: _eviction_run
      tags: always

- name: Check every host before changing any
  hosts: "{{ query('headroom.eviction._hosts', 'visit') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: false
  check_mode: true
  vars: *run
  tasks:
    - name: Check the kubelets
      block:
        - name: Check the kubelet
          ansible.builtin.import_role:
            name: headroom.eviction.kubelet
            tasks_from: rollout_check
            rolespec_validate: false
      rescue:
        - name: Leave the failure to the summary
          ansible.builtin.meta: noop

    - name: Check the rest, and plan the batches  # noqa: run-once[task]
      headroom.eviction._rollout_plan:
      run_once: true
      register: _eviction_plan
      tags: always

- name: Change the kubelets, the canaries first and the control planes last
  hosts: "{{ query('headroom.eviction._hosts', 'kubelets') }}"
  serial: "{{ query('headroom.eviction._hosts', 'kubelets', 'serial') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: false
  vars: *run
  tasks:
    - name: Change a batch
      block:
        - name: Change the kubelet
          ansible.builtin.import_role:
            name: headroom.eviction.kubelet
            tasks_from: rollout_change
            rolespec_validate: false
      rescue:
        - name: Keep the host for the summary
          ansible.builtin.meta: clear_host_errors

        - name: Halt the rollout
          ansible.builtin.meta: end_play
  handlers:
    - name: Watch the changed nodes  # noqa: run-once[task]
      headroom.eviction._rollout_soak:
      run_once: true
      register: _eviction_soak
      listen: Soak

    - name: Halt the rollout if they are in trouble
      ansible.builtin.meta: end_play
      when: _eviction_soak.troubled | length > 0
      listen: Soak

- name: Take a halted rollout back
  hosts: "{{ query('headroom.eviction._hosts', 'taken_back') }}"
  serial: "{{ query('headroom.eviction._hosts', 'taken_back', 'serial') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: false
  vars: *run
  tasks:
    - name: Restore the previous settings
      headroom.eviction._rollout_back:
      register: _eviction_back
      ignore_errors: true  # The other hosts still go back, and the summary names this one.

- name: Set taints and koordlet, and sum up
  hosts: "{{ query('headroom.eviction._hosts', 'summary') }}"
  strategy: linear
  gather_facts: false
  vars: *run
  tasks:
    - name: Set the taints
      ansible.builtin.import_role:
        name: headroom.eviction.taints
        tasks_from: set

    - name: Set koordlet
      ansible.builtin.import_role:
        name: headroom.eviction.koordlet
        tasks_from: batch

    - name: Say what became of each host  # noqa: run-once[task]
      headroom.eviction._run_close:
      run_once: true
      tags: always
