---
- name: Create a lab, unless one is up
  hosts: localhost
  gather_facts: false
  vars_files: [vars/lab.yml]
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Create the lab
      when: (lab_dir ~ '/env') is not file
      block:
        - name: Create its folder
          ansible.builtin.file:
            path: "{{ lab_dir }}"
            state: directory
            mode: "0755"

        - name: Mark it as this scenario's
          ansible.builtin.copy:
            content: "{{ playbook_dir }}\n"
            dest: "{{ own_lab_mark }}"
            mode: "0644"

        - name: Start the cluster
          ansible.builtin.include_role:
            name: headroom.eviction.lab

    - name: Add the lab's nodes to Molecule's inventory
      ansible.builtin.copy:
        src: "{{ lab_dir }}/inventory.yml"
        dest: "{{ molecule_inventory }}/lab.yml"
        mode: "0644"

    - name: Read them
      ansible.builtin.meta: refresh_inventory

- name: Give each pool a worker
  hosts: workers
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/lab.yml]
  tasks:
    # The cleanup removes all that the collection has set, and could not put earlier settings back.
    - name: Look for earlier settings
      when:
        - "inventory_hostname in groups.workers[: pools | length]"
        - own_lab_mark is not file
      check_mode: true
      block:
        - name: Look at the kubelet
          headroom.eviction.kubelet_eviction:
            state: absent
          register: earlier_settings

        - name: Look at the taints
          headroom.eviction.node_taint:
            nodes: ["{{ inventory_hostname }}"]
            state: absent
          register: earlier_taints

        - name: Refuse a worker that is in use
          ansible.builtin.fail:
            msg: "{{ inventory_hostname }} already has a policy. Run headroom.eviction.revert on it, or use another lab."
          when: earlier_settings is changed or earlier_taints is changed

    - name: Refuse a lab that is too small
      ansible.builtin.fail:
        msg: The lab in {{ lab_dir }} needs a worker for each of {{ pools | join(', ') }}.
      when: groups.workers | length < pools | length

    - name: Add the pools to Molecule's inventory  # noqa: run-once[task]
      ansible.builtin.copy:
        content: |
          {% for pool in pools %}
          {{ pool }}: {hosts: {{ {groups.workers[loop.index0]: none} | to_json }}}
          {% endfor %}
          pools: {children: {{ dict.fromkeys(pools) | to_json }}}
        dest: "{{ molecule_inventory }}/pools.yml"
        mode: "0644"
      delegate_to: localhost
      run_once: true
