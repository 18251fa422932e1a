---
- name: Read from the lab
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Ask about the taint eviction controller
      headroom.eviction.taint_eviction_controller_info:
      register: answer

    - name: Check that the result names the cluster
      ansible.builtin.assert:
        that: answer.cluster.server in lookup('ansible.builtin.file', lookup('ansible.builtin.env', 'KUBECONFIG'))
        quiet: true
