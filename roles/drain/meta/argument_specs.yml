---
argument_specs:
  main:
    short_description: Drain the nodes of a play, or evict their misplaced pods
    description:
      - Drains one node at a time with M(headroom.eviction.pod_evict), once it has seen that all pods have room.
      - Each host has its own variables. The results of all are combined in C(drain_result).
    options:
      drain_node_name:
        description: The name of this host's Node.
        type: str
        default: "{{ inventory_hostname }}"
      drain_state:
        description: V(uncordoned) evicts nothing and makes the nodes schedulable again.
        type: str
        choices: [evicted, uncordoned]
        default: evicted
      drain_only:
        description: V(misplaced) evicts only the pods whose node no longer matches them, and cordons nothing.
        type: str
        choices: [all, misplaced]
        default: all
      drain_degradation_allowed:
        description: Evict a misplaced pod even if no other node suits it.
        type: bool
        default: false
      drain_pod_selectors:
        description: Label selectors that a pod must all match.
        type: raw
      drain_namespaces:
        description: Evict only pods of these namespaces.
        type: list
        elements: str
      drain_max_evictions:
        description: Refuse to evict more running pods than this in all, or with a batch size from one node. Blank means no limit.
        type: str
      drain_grace_period:
        description: The time each pod gets to stop. Blank means the pod's own.
        type: str
      drain_timeout:
        description: How long a node's drain may take, and then its workloads to come back. Blank means 5 and 6 minutes.
        type: str
      drain_allow:
        description: The codes of the guards to lift.
        type: list
        elements: str
      eviction_node_name: {type: str, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_batch_size: {type: str, description: "How many nodes to take at once, as a number or a share. By default one."}
      eviction_zone_label: {type: str, description: "The label that gives a Node's failure domain."}
      eviction_allow: {type: list, elements: str, description: "The guards of a run to lift, C(no_room) or C(rollout_halted)."}
      eviction_skip: {type: list, elements: str, description: "Go on without the hosts that are C(unreachable) or C(refused)."}
      kubelet_max_concurrent_restarts: {type: str, description: "The cluster's limit on nodes in flight."}
      kubelet_queue_timeout: {type: str, description: "How long to wait for a node that another run holds."}
