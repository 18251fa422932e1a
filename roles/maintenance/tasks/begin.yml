---
- name: Join the batch
  ansible.builtin.set_fact:
    _eviction_joined: "{{ role_uuid }}"  # noqa: var-naming[no-role-prefix]

- name: Plan
  ansible.builtin.include_tasks: plan.yml
  vars:
    _maintenance_together: true

- name: Drain
  ansible.builtin.import_tasks: drain.yml
