---
# The variables of `make demo`.
eviction_hosts: workers[0]
eviction_policy:
  kubelet:
    hard: {memory.available: 500Mi}
    system_reserved: {cpu: 100m, memory: 256Mi}
  taints: [pool=batch:PreferNoSchedule]
verify_kinds: [taint, memory]
verify_report_dir: "{{ lookup('ansible.builtin.env', 'PWD') }}/reports"
