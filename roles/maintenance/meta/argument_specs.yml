---
argument_specs:
  main:
    short_description: Run your own tasks on drained nodes, and open them again
    description:
      - Drains the nodes of the batch, includes O(maintenance_tasks), waits until the nodes are Ready, and uncordons them.
      - It lifts only its own cordons, also those that a cancelled run has left. A node whose tasks fail stays cordoned.
      - The drain heeds C(drain_allow), C(drain_timeout), C(drain_grace_period) and C(drain_max_evictions).
      - The task files C(begin) and C(end) are the two halves, for C(tasks_from).
    options:
      maintenance_tasks:
        description: The file of tasks to run on the drained nodes. Write it from C(playbook_dir).
        type: str
        default: ""
      maintenance_owner:
        description: The name under which the cordons are recorded. Jobs that may overlap need different ones.
        type: str
        default: maintenance
