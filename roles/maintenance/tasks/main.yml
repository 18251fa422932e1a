---
- name: Require the tasks before anything is drained
  ansible.builtin.assert:
    that: query('ansible.builtin.first_found', [maintenance_tasks], skip=true) | select('file') | list | length > 0
    fail_msg: maintenance_tasks is '{{ maintenance_tasks }}', which is no file. Name the tasks to run on a drained node.
    quiet: true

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
