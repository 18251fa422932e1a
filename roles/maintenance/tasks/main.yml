---
- name: Require the tasks before anything is drained
  ansible.builtin.assert:
    that:
      - _maintenance_found | select('file') | list | length > 0
      - not _maintenance_found[0].startswith(role_path ~ '/')  # Ansible looks in this role first.
    fail_msg: >-
      maintenance_tasks is '{{ maintenance_tasks }}', which leads to no file of yours. Name the tasks to run on a
      drained node, with a path that begins with playbook_dir.
    quiet: true
  vars:
    _maintenance_found: "{{ query('ansible.builtin.first_found', [maintenance_tasks], skip=true) }}"

- name: Join the batch
  ansible.builtin.set_fact:
    _eviction_joined: "{{ role_uuid }}"  # noqa: var-naming[no-role-prefix]

- name: Plan
  ansible.builtin.include_tasks: plan.yml

- name: Take the nodes batch by batch
  throttle: 1  # The first host's result decides the order of the batches.
  block:
    - name: Include the tasks of the host's batch
      ansible.builtin.include_tasks: batch.yml
      loop: "{{ _maintenance_planned.includes[inventory_hostname] | default([]) }}"
      loop_control:
        loop_var: _maintenance_batch
