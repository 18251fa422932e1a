---
argument_specs:
  main:
    short_description: Taint the nodes of a play under guards
    description:
      - Sets taints with M(headroom.eviction.node_taint), a new NoExecute taint node by node, and leaves the result in C(taints_result).
      - Does nothing, and needs no cluster access, when no host asks for anything.
    options:
      taints_list:
        description: This host's taints, as a list or as text with one C(key=value:Effect) per line or comma.
        type: raw
      taints_node_name:
        description: The name of this host's Node. If it is the host's own name, a Node that role C(kubelet) found counts.
        type: str
        default: "{{ inventory_hostname }}"
      taints_state:
        description: V(absent) removes the listed taints or, if O(taints_list) is left out, all that this collection set.
        type: str
        choices: [present, absent]
        default: present
      taints_exclusive:
        description: Also remove the taints that this collection set earlier and that are no longer listed.
        type: bool
        default: false
      taints_max_evictions:
        description: Refuse if the taints would delete more running pods than this. Blank means no limit.
        type: str
      taints_wait:
        description: Wait until the pods that the taints evict are gone.
        type: bool
        default: false
      taints_timeout:
        description: How long to wait. Blank means 5 minutes.
        type: str
      taints_allow:
        description: The codes of the guards to lift.
        type: list
        elements: str
      eviction_policy: {type: raw, description: "The host's policy."}
      eviction_node_name: {type: str, description: "The name of the host's Node, for every role."}
      eviction_cluster: {type: raw, description: "The options that choose the host's cluster."}
      eviction_batch_size: {type: str, description: "How many nodes to take at once, as a number or a share. By default one."}
      eviction_zone_label: {type: str, description: "The label that gives a Node's failure domain."}
      eviction_allow: {type: list, elements: str, description: "The guards of a run to lift, C(no_room) or C(rollout_halted)."}
      eviction_skip: {type: list, elements: str, description: "Go on without the hosts that are C(unreachable) or C(refused)."}
      kubelet_max_concurrent_restarts: {type: str, description: "The cluster's limit on nodes in flight."}
      kubelet_queue_timeout: {type: str, description: "How long to wait for a node that another run holds."}
