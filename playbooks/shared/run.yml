---
# The one loop over nodes, for the playbook that _eviction_playbook names.
# A host's failure travels in its outcome, and Ansible learns of it in end.yml. The tasks ignore errors only for the case
# that Ansible fails before our action runs, which gives an outcome too.
# A task that has no work gets the tag `never`, as Ansible prints a skipped one. If a user's tag runs it, it does nothing.
- name: Eviction {{ _eviction_playbook | default('run') }}
  hosts: "{{ query('headroom.eviction._run', 'chosen') }}"
  strategy: linear
  gather_facts: false
  tasks:
    - name: Check the variables  # noqa: run-once[task]
      headroom.eviction._resolve:
        playbook: "{{ _eviction_playbook }}"
      run_once: true
      register: _eviction_resolved
      tags: always

- name: Check every host before changing any
  hosts: "{{ query('headroom.eviction._run', 'visit') }}"
  strategy: linear
  gather_facts: false
  tasks:
    - name: Check the host
      headroom.eviction._check:
        name: "{{ _eviction_playbook }}"
        job: "{{ _eviction_resolved.run.jobs.get(inventory_hostname, {}) }}"  # A filter would load plugins for each host.
      register: _eviction_checked
      ignore_errors: true
      ignore_unreachable: true
      tags: ["{{ lookup('headroom.eviction._run', 'visit', 'tag') }}"]

    - name: Plan the batches  # noqa: run-once[task]
      headroom.eviction._plan:
        run: "{{ _eviction_resolved.run }}"
        checks: "{{ _eviction_resolved.visit | map('extract', hostvars, '_eviction_checked') | list }}"
      run_once: true
      register: _eviction_planned
      tags: always

- name: Work on the next batch, if any
  hosts: "{{ query('headroom.eviction._run', 'turns') }}"
  serial: "{{ query('headroom.eviction._run', 'turns', 'serial') }}"
  strategy: linear
  gather_facts: false
  tasks:
    # Where every batch is one host, its turn gets the plan and does the next task's work too.
    - name: Work on the node
      headroom.eviction._turn:
        turn: "{{ _eviction_planned.turns.get(inventory_hostname, {}) }}"
        plan: "{{ _eviction_planned.plan if _eviction_planned.one_by_one else {} }}"
        began: "{{ _eviction_resolved.began }}"
      register: _eviction_turn
      ignore_errors: true
      ignore_unreachable: true
      notify: Halt the run
      tags: ["{{ lookup('headroom.eviction._run', 'turns', 'tag') }}"]

    - name: See whether the run may go on  # noqa: run-once[task]
      headroom.eviction._close_batch:
        began: "{{ _eviction_resolved.began }}"
        plan: "{{ {} if _eviction_planned.one_by_one else _eviction_planned.plan }}"
        turns: "{{ ansible_play_batch | map('extract', hostvars, '_eviction_turn') | list }}"
      run_once: true
      register: _eviction_batch
      notify: Halt the run
      tags: ["{{ lookup('headroom.eviction._run', 'batches', 'tag') }}"]
  handlers:
    - name: Halt the run
      ansible.builtin.meta: end_play

- name: Finish the run
  hosts: "{{ query('headroom.eviction._run', 'taken_back') }}"
  serial: "{{ query('headroom.eviction._run', 'taken_back', 'serial') }}"
  strategy: linear
  gather_facts: false
  tasks:
    - name: Take the node's change back
      headroom.eviction._turn:
        take_back: "{{ lookup('headroom.eviction._run', 'take_back') }}"
      register: _eviction_taken_back
      ignore_errors: true
      ignore_unreachable: true
      tags: ["{{ lookup('headroom.eviction._run', 'taken_back', 'tag') }}"]

    - name: Do what is left, and sum up  # noqa: run-once[task]
      headroom.eviction._finish:
        run: "{{ _eviction_resolved.run }}"
        plan: "{{ _eviction_planned.plan }}"
        outcomes: "{{ lookup('headroom.eviction._run', 'outcomes') }}"
      delegate_to: >-
        {{ (_eviction_playbook == 'verify' and eviction_report_host | default('', true) | trim) or inventory_hostname }}
      run_once: true
      register: _eviction_finished
      tags: always

- name: End
  ansible.builtin.import_playbook: end.yml
