---
# The next task runs once for the batch, and has to know which hosts a `when` or a `rescue` has kept out of the role.
- name: Join the batch
  ansible.builtin.set_fact:
    _eviction_joined: "{{ role_uuid }}"  # noqa: var-naming[no-role-prefix]

- name: Apply the batch's settings
  ansible.builtin.import_tasks: batch.yml
