---
# Every playbook ends here. One that reports hands that over in _eviction_reported.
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
        report: "{{ _eviction_reported | default({}) }}"
        delivery: "{{ _eviction_copied | default({}) }}"
      run_once: true
      register: _eviction_finished

# This play holds only the hosts that failed, if any did, so that Ansible then stops.
- name: Sum up
  hosts: "{{ query('headroom.eviction._run', 'marked') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: false
  tags: always
  tasks:
    - name: Say what became of each host
      headroom.eviction._verdict:
        verdict: "{{ _eviction_finished.verdicts[inventory_hostname] }}"
      throttle: 1  # The summary comes with the last host.
