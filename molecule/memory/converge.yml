---
- name: Set a hard memory threshold
  hosts: workers
  gather_facts: false
  roles:
    - role: headroom.eviction.kubelet
      kubelet_hard:
        memory.available: "{{ lookup('ansible.builtin.file', molecule_ephemeral_directory ~ '/' ~ inventory_hostname ~ '.threshold') }}"
      # Allocatable would end right behind the threshold, as a kind node's daemons may use as little as 50Mi.
      kubelet_enforce_node_allocatable: [none]
