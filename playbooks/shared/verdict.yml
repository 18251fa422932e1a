---
# Every playbook ends here. The play holds only the hosts that failed, if any did, so that Ansible then stops.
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
