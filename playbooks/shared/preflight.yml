---
# Every playbook starts here, and names itself in _eviction_playbook.
- name: Check the run
  hosts: "{{ query('headroom.eviction._run', 'chosen') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Check the hosts, and read their variables  # noqa: run-once[task]
      headroom.eviction._resolve:
        playbook: "{{ _eviction_playbook }}"
      run_once: true
      register: _eviction_resolved
