---
- name: Set thresholds for inodes and processes
  hosts: workers
  gather_facts: false
  roles:
    - role: headroom.eviction.kubelet
      kubelet_hard: {nodefs.inodesFree: 1000, pid.available: 100}
