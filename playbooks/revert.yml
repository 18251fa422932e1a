---
# koordlet's settings belong to the whole cluster and not to the chosen hosts: add koordlet_state=absent for them.
- name: Roll out the removal of what this collection set on the hosts
  ansible.builtin.import_playbook: shared/run.yml
  vars:
    _eviction_playbook: revert
    taints_state: absent
    taints_list:
