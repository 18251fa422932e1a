---
# The role judges all chosen hosts from a play of one: localhost, or under a limit the first host within it.
- name: Check the policies
  hosts: "{{ query('headroom.eviction._hosts', 'one') }}"
  strategy: linear
  gather_facts: false
  vars:
    _eviction_playbook: check
  tasks:
    - name: Check
      ansible.builtin.import_role:
        name: headroom.eviction.check
        rolespec_validate: false
