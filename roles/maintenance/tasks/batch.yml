---
- name: Take one batch
  when: inventory_hostname in _maintenance_planned.plan.batches[_maintenance_batch].hosts
  throttle: 0
  block:
    - name: Drain
      ansible.builtin.import_tasks: drain.yml

    - name: Do the maintenance
      ansible.builtin.include_tasks: "{{ maintenance_tasks }}"

    - name: Open the nodes again
      ansible.builtin.import_tasks: end.yml
