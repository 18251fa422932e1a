---
# A playbook that reports and logs in nowhere. _eviction_playbook names its role.
- name: Eviction {{ _eviction_playbook | default('run') }}
  hosts: "{{ query('headroom.eviction._run', 'chosen') }}"
  strategy: linear
  gather_facts: false
  tasks:
    - name: Report  # noqa: run-once[task]
      headroom.eviction._report:
        playbook: "{{ _eviction_playbook }}"
      delegate_to: "{{ eviction_report_host | default('', true) | trim or inventory_hostname }}"
      run_once: true
      register: _eviction_finished
      tags: always

- name: End
  ansible.builtin.import_playbook: end.yml
