---
- name: Check the run
  ansible.builtin.import_playbook: preflight.yml

- name: Work on the nodes
  ansible.builtin.import_playbook: turns.yml

- name: Finish
  hosts: "{{ query('headroom.eviction._run', 'started') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Set what needs no turns, and end the run  # noqa: run-once[task]
      headroom.eviction._finish:
        run: "{{ _eviction_resolved.run }}"
        plan: "{{ lookup('headroom.eviction._run', 'plan') }}"
        outcomes: "{{ lookup('headroom.eviction._run', 'outcomes') }}"
      run_once: true
      register: _eviction_finished

- name: Sum up
  ansible.builtin.import_playbook: verdict.yml
