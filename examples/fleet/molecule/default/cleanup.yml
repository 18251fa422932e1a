---
- name: Leave the workers of a lab that was already up as they were
  hosts: pools
  gather_facts: false
  vars_files: [vars/lab.yml]
  tasks:
    - name: Undo the tests and the policies
      when: own_lab_mark is not file
      block:
        - name: Remove what an interrupted drill left
          headroom.eviction.eviction_cleanup:
            nodes: ["{{ inventory_hostname }}"]

        - name: Remove the taints
          headroom.eviction.node_taint:
            nodes: ["{{ inventory_hostname }}"]
            state: absent

        - name: Restore the kubelet
          headroom.eviction.kubelet_eviction:
            state: absent
