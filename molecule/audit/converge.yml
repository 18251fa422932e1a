---
- name: Audit the lab
  ansible.builtin.import_playbook: headroom.eviction.audit
  vars:
    audit_fail_on: unreadable  # A kind node has no memory threshold, which is an error.
