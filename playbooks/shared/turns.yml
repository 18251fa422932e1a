---
# The one loop over nodes. A host's failure travels in its outcome, and Ansible learns of it in summary.yml.
# The tasks ignore errors only for the case that Ansible fails before our action runs, which gives an outcome too.
- name: Check every host before changing any
  hosts: "{{ query('headroom.eviction._run', 'visit') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Check the host
      headroom.eviction._check:
        name: "{{ _eviction_playbook }}"
        job: "{{ _eviction_resolved.run.jobs.get(inventory_hostname, {}) }}"  # A filter would load plugins for each host.
      register: _eviction_checked
      ignore_errors: true
      ignore_unreachable: true

    - name: Check the rest, and plan the batches  # noqa: run-once[task]
      headroom.eviction._plan:
        run: "{{ _eviction_resolved.run }}"
        checks: "{{ _eviction_resolved.run.visit | map('extract', hostvars, '_eviction_checked') | list }}"
      run_once: true
      register: _eviction_planned

- name: Work on a batch
  hosts: "{{ query('headroom.eviction._run', 'turns') }}"
  serial: "{{ query('headroom.eviction._run', 'turns', 'serial') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Work on the node
      headroom.eviction._turn:
        turn: "{{ _eviction_planned.plan.turns[inventory_hostname] }}"
      register: _eviction_turn
      ignore_errors: true
      ignore_unreachable: true

    - name: See whether the run may go on  # noqa: run-once[task]
      headroom.eviction._close_batch:
        began: "{{ _eviction_resolved.began }}"
        plan: "{{ _eviction_planned.plan }}"
        turns: "{{ ansible_play_batch | map('extract', hostvars, '_eviction_turn') | list }}"
      run_once: true
      register: _eviction_batch
      notify: Halt the run
  handlers:
    - name: Halt the run
      ansible.builtin.meta: end_play

- name: Take a halted rollout back
  hosts: "{{ query('headroom.eviction._run', 'taken_back') }}"
  serial: "{{ query('headroom.eviction._run', 'taken_back', 'serial') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Take the node's change back
      headroom.eviction._turn:
        turn: "{{ _eviction_planned.plan.turns[inventory_hostname] }}"
        take_back: "{{ lookup('headroom.eviction._run', 'after_turns')[inventory_hostname] }}"
      register: _eviction_taken_back
      ignore_errors: true
      ignore_unreachable: true
