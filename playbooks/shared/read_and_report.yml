---
# A playbook that may log in to its hosts before it reports. _eviction_playbook names its role.
- name: Eviction {{ _eviction_playbook | default('run') }}
  hosts: "{{ query('headroom.eviction._run', 'chosen', role=_eviction_playbook | default('')) }}"
  strategy: linear
  gather_facts: false
  tasks:
    - name: Check the variables  # noqa: run-once[task]
      headroom.eviction._report:
        playbook: "{{ _eviction_playbook }}"
        prepare: true
      run_once: true
      register: _eviction_resolved
      tags: always

- name: Read and report
  hosts: "{{ query('headroom.eviction._run', 'visit') }}"
  strategy: linear
  gather_facts: false
  tasks:
    - name: Read the host
      headroom.eviction._read_host:
        role: "{{ _eviction_playbook }}"
        wanted: "{{ inventory_hostname in _eviction_resolved.visit }}"
      register: _eviction_read
      ignore_errors: true  # If Ansible fails before our action runs, the report tells of that too.
      tags: ["{{ lookup('headroom.eviction._run', 'visit', 'tag') }}"]

    - name: Report  # noqa: run-once[task]
      headroom.eviction._report:
        playbook: "{{ _eviction_playbook }}"
        prepared: "{{ _eviction_resolved }}"
      delegate_to: "{{ eviction_report_host | default('', true) | trim or inventory_hostname }}"
      run_once: true
      register: _eviction_finished
      tags: always

- name: End
  ansible.builtin.import_playbook: end.yml
