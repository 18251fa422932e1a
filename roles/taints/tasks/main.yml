---
# The work is done once for the batch, and has to know which hosts a `when` or a `rescue` has kept out of the role.
# It is included and not imported, as an import would be skipped for all whenever the batch's first host is kept out.
- name: Join the batch
  ansible.builtin.set_fact:
    _eviction_joined: "{{ role_uuid }}"  # noqa: var-naming[no-role-prefix]

- name: Apply the batch's settings
  ansible.builtin.include_tasks: batch.yml
