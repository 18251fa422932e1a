---
# Every playbook ends here. The play holds only the hosts that failed, if any did, so that Ansible then stops.
- name: End
  hosts: "{{ query('headroom.eviction._run', 'marked') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: false
  tasks:
    - name: Say what became of each host
      headroom.eviction._verdict:
        verdict: "{{ lookup('headroom.eviction._run', 'verdict') }}"
      throttle: 1  # The summary comes with the last host.
      tags: ["{{ lookup('headroom.eviction._run', 'marked', 'tag') }}"]
