---
argument_specs:
  main:
    short_description: Run your own tasks on drained nodes, and open them again
    description:
      - Drains one node at a time, includes O(maintenance_tasks), waits until the node is back, and uncordons it.
      - It lifts only its own cordons, also those that a cancelled run has left. A node whose tasks fail stays cordoned.
      - The first failure halts the play. A play with C(serial) takes that many nodes at once.
      - The task files C(begin) and C(end) are the two halves, for C(tasks_from).
    options:
      maintenance_tasks:
        description: The file of tasks to run on the drained nodes. Write it from C(playbook_dir).
        type: str
      maintenance_owner:
        description: The name under which the cordons are recorded. A run lifts only those of its own name.
        type: str
        default: maintenance
      drain_allow: {type: list, elements: str, description: "The codes of the drain's guards to lift."}
      drain_timeout: {type: str, description: "How long the drain may take, and the node and its workloads to come back."}
      drain_grace_period: {type: str, description: "The time each pod gets to stop."}
      drain_max_evictions: {type: str, description: "Refuse a node with more running pods than this."}
      drain_node_name: {type: str, description: "The name of this host's Node."}
      eviction_node_name: {type: str, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_batch_size: {type: str, description: "How many nodes to take at once, as a number or a share. By default one."}
      eviction_zone_label: {type: str, description: "The label that gives a Node's failure domain."}
      eviction_allow: {type: list, elements: str, description: "The guards of a run to lift, C(no_room) or C(rollout_halted)."}
      eviction_skip: {type: list, elements: str, description: "Go on without the hosts that are C(unreachable) or C(refused)."}
      kubelet_max_concurrent_restarts: {type: str, description: "The cluster's limit on nodes in flight."}
      kubelet_queue_timeout: {type: str, description: "How long to wait for a node that another run holds."}
