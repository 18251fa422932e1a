---
- name: Destroy the lab, if this scenario created it
  hosts: localhost
  gather_facts: false
  vars_files: [vars/lab.yml]
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    lab_state: absent
  tasks:
    - name: Delete the cluster
      ansible.builtin.include_role:
        name: headroom.eviction.lab
      when: own_lab_mark is file

    - name: Forget the lab
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop:
        - "{{ own_lab_mark }}"
        - "{{ molecule_inventory }}/lab.yml"
        - "{{ molecule_inventory }}/pools.yml"
      when: item is file
